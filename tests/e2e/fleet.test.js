// Three nodes behind a round-robin balancer learn, judge and clear as one.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, describe, it } from "node:test";
import { headersOf, launchBrowser, newPerson } from "../support/browser.js";
import { request } from "../support/client.js";
import { startBalancer, startFleet } from "../support/fleet.js";
import { curlHeaders, navigationHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { startOrigin } from "../support/origin.js";
import {
  admitted,
  getBlocked,
  heldOff,
  passCheck,
  repeat,
  scan,
  withHeaders,
} from "../support/scene.js";
import { CREDENTIALS, storageRoutes } from "../support/services.js";
import { startSite } from "../support/site.js";
import { shows } from "../support/status.js";
import { oneRequestEach, startSwarm } from "../support/swarm.js";
import { sleep, until } from "../support/wait.js";

const HOST = "site.test";

/** Puts the charter back a week, as an older fleet's, so that the nodes take it and renew it. */
const AGE_CHARTER = `local charter = redis.call('ZRANGE', KEYS[1], 0, 0)[1]
  local founded, weeks_left = struct.unpack('>I8I4', charter)
  redis.call('ZADD', KEYS[1], 0, struct.pack('>I8I4', founded - 1, weeks_left + 1) .. charter:sub(13))`;

describe("a fleet", () => {
  let site, hook, fleet, browser;
  const swarms = [];
  const swarm = (member) => swarms[swarms.push(startSwarm(member, { rate: 40, backlog: 100 })) - 1];
  const onEach = (send) => Promise.all(fleet.nodes.map(send));
  const statusesFor = (client) =>
    onEach(async ({ url }) => (await request(`${url}/articles/1`, client)).status);
  const allAnswer = (client, status) =>
    until(
      `${status} on every node`,
      async () => (await statusesFor(client)).every((each) => each === status),
      { interval: 100 },
    );

  before(async () => {
    site = await startSite(storageRoutes());
    hook = await startOrigin();
    const options = { upstream: site.url, config: `notify_webhook = "${hook.url}"` };
    [fleet, browser] = await Promise.all([startFleet(3, options), launchBrowser()]);
  });
  after(async () => {
    await Promise.all([browser?.close(), ...swarms.map((each) => each.stop())]);
    for (const { stderr } of await fleet.stop()) {
      assert.doesNotMatch(stderr, /exited on signal/);
    }
    site.stop();
    hook.stop();
  });

  async function read(path, title, options) {
    const person = await newPerson(browser, fleet.url, { host: HOST, ...options });
    await person.page.goto(path, { waitUntil: "commit" });
    await person.page.locator("#content", { hasText: title }).waitFor();
    await person.page.waitForLoadState();
    return person;
  }

  it("judges a page, its beacon and its assets as one browser's, on every node", async () => {
    const person = await read("/gallery", "Gallery");
    await person.leave();
    assert.deepEqual(person.refusals, []);
    await onEach(async (node) => {
      const visit = await until("the verdict", async () =>
        (await node.command("explain", person.relay.from)).visits.find(({ signs }) => signs.pages),
      );
      assert.equal(visit.verdict, "wanted");
      assert.ok(visit.signs.beacons_fetched > 0 && visit.signs.assets > 0, JSON.stringify(visit));
    });
    const [
      {
        fleet: { nodes },
      },
    ] = await fleet.joined();
    assert.ok(
      nodes.every(({ requests }) => requests > 20),
      JSON.stringify(nodes),
    );
  });

  it("blocks a scanner whose misses are too few for any one node, and forgets it everywhere", async () => {
    const scanner = { from: newAddress(), headers: curlHeaders() };
    await repeat(5, () => scan(fleet.url, 3, () => scanner).then(() => sleep(500)));
    await allAnswer(scanner, 429);
    await fleet.nodes[2].command("forget", scanner.from);
    await allAnswer(scanner, 200);
  });

  it("lets a registry's client miss many layers with the credentials that one node asked for", async () => {
    const client = { from: newAddress(), headers: curlHeaders("docker/27.0.3") };
    assert.equal((await request(`${fleet.url}/v2/`, client)).status, 401);
    const asks = { ...withHeaders(client, { Authorization: CREDENTIALS }), method: "HEAD" };
    const answers = await repeat(60, () =>
      request(`${fleet.url}/v2/app/blobs/sha256:${randomUUID()}`, asks),
    );
    assert.equal(admitted(answers), 60);
  });

  it("follows an override or a mode that was given on any node", async (t) => {
    const client = { from: newAddress(), headers: curlHeaders() };
    const steps = [
      [403, "deny", client.from],
      [200, "mode", "observe"],
      [403, "mode", "default"],
      [200, "deny", "--undo", client.from],
    ];
    for (const [index, [status, ...words]] of steps.entries()) {
      await fleet.nodes[index % 3].command(...words);
      const given = Date.now();
      await allAnswer(client, status);
      t.diagnostic(`${words[0]} was in force on every node after ${Date.now() - given} ms`);
    }
  });

  it("honours a clearance on every node, under its signing key and the next", async () => {
    const client = { from: newAddress(), headers: navigationHeaders() };
    const cookie = await passCheck(fleet.url, client, await getBlocked(fleet.url, client));
    await allAnswer(client, 403);
    const cleared = withHeaders(client, { Cookie: cookie });
    const rotate = () => fleet.redis.ask("EVAL", AGE_CHARTER, "1", "portreeve:charter");
    assert.deepEqual(await statusesFor(cleared), [200, 200, 200]);
    await rotate();
    await sleep(4000);
    assert.deepEqual(await statusesFor(cleared), [200, 200, 200]);
    await rotate();
    await allAnswer(cleared, 403);
  });

  it("keeps no query, cookie or body in Redis, and nothing for ever", async () => {
    const [path, secret] = [`/api/${randomUUID()}`, "zzzzzzzzzzzzzzzz"];
    const headers = { ...curlHeaders(), Cookie: `session=${secret}`, Authorization: secret };
    await request(`${fleet.url}${path}?key=${secret}`, {
      from: newAddress(),
      method: "POST",
      headers,
      body: secret,
    });
    const stream = await until("the report in Redis", async () => {
      const text = await fleet.redis.ask("XRANGE", "portreeve:evidence", "-", "+");
      return text.includes("POST") && text;
    });
    assert.ok(!stream.includes("zzzz"));
    for (const key of (await fleet.redis.ask("KEYS", "*")).split("\n")) {
      assert.notEqual(await fleet.redis.ask("TTL", key), "-1", key);
    }
  });

  describe("under swarms that copy Chromium's reading and its forms", () => {
    let disguise, form;
    const copycat = () => ({ from: newAddress(), headers: disguise });

    before(async () => {
      disguise = await headersOf(browser, HOST);
      const path = (index) => ["/write", `/articles/${index}`][index % 2];
      form = {
        ...disguise,
        Origin: fleet.url,
        "Content-Type": "application/x-www-form-urlencoded",
      };
      await Promise.all([
        heldOff(
          swarm(
            oneRequestEach(
              (index) => fleet.url + path(index),
              () => disguise,
            ),
          ),
        ),
        heldOff(
          swarm(() =>
            request(`${fleet.url}/notes`, {
              from: newAddress(),
              method: "POST",
              headers: form,
              body: "text=spam",
            }),
          ),
        ),
      ]);
    });

    it("every node has raised both alarms", async (t) => {
      const statuses = await onEach((node) =>
        shows(node, "both alarms", ({ alarm_count }) => alarm_count >= 2),
      );
      const raised = statuses.map(({ alarms }) =>
        Math.min(...alarms.map(({ since }) => Date.parse(since))),
      );
      t.diagnostic(
        `their first alarms were ${(Math.max(...raised) - Math.min(...raised)) / 1000} whole seconds apart`,
      );
    });

    it("people pass one check at most, also without cookies or JavaScript", async () => {
      const browse = async (options) => {
        const person = await read("/articles/1", "Article 1", options);
        for (const number of [2, 3, 4]) {
          await person.page.click("#next");
          await person.page.locator("#content", { hasText: `Article ${number}` }).waitFor();
        }
        await person.leave();
        assert.ok(person.refusals.length <= 1, JSON.stringify(person.refusals));
        return person.refusals.length;
      };
      const checks = await Promise.all(
        [{}, { cookies: false }, { javaScriptEnabled: false }].map(browse),
      );
      assert.ok(checks.includes(1), "nobody met a check, so nothing was shown");
    });

    it("one node has told the operator", async () => {
      await until("the notification", () => hook.requests.length > 0);
      const events = hook.requests.map(({ body }) => JSON.parse(body).event).join(" ");
      assert.match(events, /^abuse_started( abuse_ended abuse_started)*$/);
    });

    it("a form that is sent again as told, to the next node, arrives once", async () => {
      await Promise.all(swarms.map((each) => each.stop()));
      const post = await until("a 307", async () => {
        const attempt = {
          from: newAddress(),
          method: "POST",
          headers: form,
          body: `text=${randomUUID()}`,
        };
        return (await request(`${fleet.url}/notes`, attempt)).status === 307 && attempt;
      });
      assert.equal((await request(`${fleet.url}/notes`, post)).status, 200);
      assert.equal(site.requests.filter((each) => String(each.body) === post.body).length, 1);
    });

    it("a node that joins holds them off without having seen them", async (t) => {
      const begun = Date.now();
      const node = await fleet.startNode();
      // A balancer reorders headers, so the swarm's look is only the same behind one.
      const front = await startBalancer([node.port]);
      t.after(() => Promise.all([node.stop(), front.stop()]));
      await shows(node, "the alarms", ({ alarm_count }) => alarm_count >= 2);
      t.diagnostic(`a new node had the alarms ${Date.now() - begun} ms after its start`);
      await until(
        "a check",
        async () =>
          admitted(
            await repeat(3, (index) => request(`${front.url}/articles/${9000 + index}`, copycat())),
          ) === 0,
        { timeout: 3000, interval: 250 },
      );
    });
  });
});
