// Abusers can neither spoil the name of those they imitate nor bank a good name of their own.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { DISGUISES, curlHeaders, navigationHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { copyHeaders, reply } from "../support/origin.js";
import { output } from "../support/processes.js";
import { temporaryFolder } from "../support/files.js";
import {
  getRefused,
  heldOff,
  inScene,
  newBrowserClient,
  passCheck,
  readPage,
  repeat,
  withHeaders,
} from "../support/scene.js";
import { gitRoutes } from "../support/services.js";
import { oneRequestEach } from "../support/swarm.js";
import { newMachine } from "../support/tools.js";
import { sleep, until } from "../support/wait.js";

/** A swarm that probes for missing paths, beside twenty scanners that get themselves blocked. */
async function abuseAs(scene, headers) {
  await repeat(20, () => getRefused(scene.url, { from: newAddress(), headers }));
  await heldOff(
    scene.swarm(
      oneRequestEach(
        (index) => `${scene.url}/backup${index}.zip`,
        () => headers,
      ),
    ),
  );
}

/** Like WordPress, it answers a wrong password with 200. */
function xmlRpc(request, response) {
  const answer = request.body.includes("secret")
    ? "<params/>"
    : "<fault>Incorrect password</fault>";
  reply(response, 200, "text/xml", `<methodResponse>${answer}</methodResponse>`);
}

describe("poisoning", { concurrency: true }, () => {
  it("abusers who imitate a browser cannot get it blocked", () =>
    inScene({}, async (scene) => {
      await abuseAs(scene, navigationHeaders());
      await repeat(10, async () => {
        const person = newBrowserClient();
        const first = await scene.get("/articles/1", person);
        assert.notEqual(first.policy, "block");
        const Cookie = first.policy && (await passCheck(scene.url, person, first));
        assert.equal((await scene.get("/articles/1", withHeaders(person, { Cookie }))).status, 200);
      });
    }));

  it("abusers who imitate git cannot stop a mirror, nor get a newcomer blocked", async () => {
    const repositories = temporaryFolder();
    await output("git", ["init", "--bare", `${repositories}/charts.git`]);
    await inScene({ routes: gitRoutes(repositories) }, async (scene) => {
      const mirror = await newMachine(scene.url);
      const poll = () => mirror.run("git", ["ls-remote", `${mirror.url}/git/charts.git`]);
      await poll();
      await sleep(10_000);
      await poll();
      const direct = await newMachine(scene.site.url);
      await direct.run("git", ["ls-remote", `${direct.url}/git/charts.git`]);
      const copied = copyHeaders(scene.site.requests.findLast(({ method }) => method === "GET"));
      await abuseAs(scene, copied);
      await repeat(3, poll);

      const newcomer = { from: newAddress(), headers: copied };
      const retry = async () => {
        const answer = await scene.get(
          "/git/charts.git/info/refs?service=git-upload-pack",
          newcomer,
        );
        assert.notEqual(answer.policy, "block");
        await sleep(1000 * Number(answer.headers["retry-after"] ?? 0));
        return answer.status === 200;
      };
      await until("a newcomer that heeds Retry-After to get in", retry, { timeout: 60_000 });
    });
  });

  it("an established XML-RPC client keeps working while others guess passwords there", () =>
    inScene({ routes: { "/xmlrpc.php": xmlRpc } }, async (scene) => {
      const headers = { ...curlHeaders("wp-android/25.4"), "Content-Type": "text/xml" };
      const call = (from, password) =>
        scene.get("/xmlrpc.php", {
          from,
          headers,
          method: "POST",
          body: `<methodCall>${password}</methodCall>`,
        });
      const author = newAddress();
      const publish = async () => assert.match((await call(author, "secret")).text, /<params/);
      await publish();
      await sleep(10_000);
      await publish();
      await heldOff(scene.swarm((index) => call(newAddress(), `guess${index}`)));
      await repeat(5, publish);
    }));

  it("a swarm that first reads like people is held off within 20 s of turning", () =>
    inScene({}, async (scene) => {
      const polite = scene.swarm(
        (index) => readPage(scene.url, `/articles/${index % 20}`, newBrowserClient()),
        { rate: 30 },
      );
      await sleep(20_000);
      await polite.stop();
      // Readers whose assets come late, as on a busy machine, rightly meet a few checks.
      assert.ok(polite.shareAdmitted(0) >= 0.9, "it had no good name to lose");
      const share = await scene.scrape(() => navigationHeaders()).shareAdmittedAfter(20);
      assert.ok(share <= 0.05, `${share} of it still got in`);
    }));

  it("so is one whose addresses first earned a record as tools", () =>
    inScene({}, async (scene) => {
      const addresses = Array.from({ length: 200 }, newAddress);
      const member = (path) => (index) =>
        scene.get(path(index), {
          from: addresses[index % addresses.length],
          headers: DISGUISES.curl(),
        });
      const polite = scene.swarm(
        member(() => "/feed.xml"),
        { rate: 20 },
      );
      await sleep(20_000);
      await polite.stop();
      const turned = scene.swarm(member((index) => `/articles/${index}`));
      const share = await turned.shareAdmittedAfter(20);
      assert.ok(share <= 0.05, `${share} of it still got in`);
    }));
});
