// Many people at once, and many people at one address, are not taken for abuse.
import assert from "node:assert/strict";
import { Agent } from "node:http";
import { after, before, describe, it } from "node:test";
import { launchBrowser, newPerson } from "../support/browser.js";
import {
  browserAgent,
  curlHeaders,
  libraryHeaders,
  navigationHeaders,
} from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { portreeve } from "../support/portreeve.js";
import {
  admitted,
  getRefused,
  heldOff,
  inScene,
  readPage,
  scan,
  startScene,
} from "../support/scene.js";
import { sleep, until } from "../support/wait.js";

/** Two hundred readers arrive over ten seconds while a scanner at their address keeps at it. */
async function shareWithScanner(scene, from, extraHeaders = () => ({})) {
  const scanner = { from, headers: { ...curlHeaders("gobuster/3.5"), ...extraHeaders(0) } };
  await getRefused(scene.url, scanner);
  const probes = scene.swarm(async () => (await scan(scene.url, 1, () => scanner))[0], {
    rate: 20,
    backlog: 10,
  });
  const reader = (index) => {
    const headers = { ...navigationHeaders(browserAgent(index)), ...extraHeaders(index + 1) };
    return readPage(scene.url, `/articles/${index % 40}`, { from, headers });
  };
  const { outcomes } = scene.swarm(reader, { rate: 20, seconds: 10, backlog: 10 });
  await until("the readers", () => outcomes.length === 200, { timeout: 180_000 });
  await probes.stop();
  const pages = outcomes.filter(({ status }) => status === 200).length;
  assert.ok(pages >= 198, `only ${pages} of 200 got their page straight away`);
  assert.ok(probes.shareAdmitted(0) <= 0.05, "the scanner hid among the readers");
}

/** Every reader comes through one proxy, which says who they are. */
async function forgetProxy(scene) {
  await shareWithScanner(scene, newAddress(), (index) => ({
    "X-Forwarded-For": `198.51.100.${index + 1}`,
  }));
  const status = () => portreeve(["status", "--state", scene.server.state]);
  await until("status to name the flag", async () => /trust.proxy/.test((await status()).stdout));
}

async function flashCrowd(scene, seconds) {
  const reader = (index) =>
    readPage(scene.url, "/articles/1", {
      from: newAddress(),
      headers: navigationHeaders(browserAgent(index)),
    });
  const crowd = scene.swarm(reader, { rate: 60 });
  await sleep(seconds * 1000);
  await crowd.stop();
  assert.deepEqual(
    crowd.outcomes.filter(({ status }) => status !== 200 && status !== 403),
    [],
  );
  assert.ok(crowd.shareAdmitted(0) >= 0.99, `${crowd.shareAdmitted(0)} met no check`);
}

describe("crowds", { concurrency: 3 }, () => {
  describe("while a swarm is held off", { concurrency: 1 }, () => {
    let scene;
    before(async () => {
      scene = await startScene();
      // It comes through proxies too, as it would on a site behind a CDN.
      const headers = (index) => ({
        ...libraryHeaders(browserAgent(index)),
        "X-Forwarded-For": `203.0.113.${index % 250}`,
      });
      await heldOff(scene.scrape(headers));
    });
    after(() => scene.stop());

    it("people are not punished for a scanner at their address, or behind their proxy", async () => {
      await shareWithScanner(scene, newAddress());
      await forgetProxy(scene);
    });

    it("a flash crowd is not throttled", () => flashCrowd(scene, 12));
  });

  it("two hundred people at one address are not punished for a scanner among them", () =>
    inScene({}, (scene) => shareWithScanner(scene, newAddress())));

  it("nor behind a proxy that nobody said to trust, which status then points out", () =>
    inScene({}, forgetProxy));

  it("a flash crowd is not throttled, and at most 1% of it meets a check", () =>
    inScene({}, (scene) => flashCrowd(scene, 25)));

  it("of 50,000 addresses with one request each few reach the site, while a person does", () =>
    inScene({ args: ["--trust-proxy", "127.0.0.1/32"] }, async (scene) => {
      const browser = await launchBrowser();
      const agent = new Agent({ keepAlive: true, maxSockets: 32 });
      const member = (index) => {
        const headers = { ...libraryHeaders(browserAgent(index)), "X-Forwarded-For": newAddress() };
        return scene.get(`/articles/${index}`, { agent, headers });
      };
      const swarm = scene.swarm(member, { rate: 2000, seconds: 25 });
      try {
        await heldOff(swarm);
        const { page } = await newPerson(browser, scene.url);
        await page.goto("/articles/1");
        await page.waitForSelector("#content");
      } finally {
        await browser.close();
      }
      await until("the swarm to end", () => swarm.outcomes.length >= 50_000, { timeout: 180_000 });
      const late = admitted(swarm.outcomes.slice(25_000));
      assert.ok(late <= 250, `${late} of the last 25,000 reached the site`);
    }));
});
