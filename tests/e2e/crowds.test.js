// Many people at once, and many people at one address, are not taken for abuse.
import assert from "node:assert/strict";
import { Agent } from "node:http";
import { describe, it } from "node:test";
import { launchBrowser, newPerson } from "../support/browser.js";
import {
  browserAgent,
  curlHeaders,
  libraryHeaders,
  navigationHeaders,
} from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { portreeve } from "../support/portreeve.js";
import { admitted, getBlocked, heldOff, inScene, readPage, scan } from "../support/scene.js";
import { sleep, until } from "../support/wait.js";

/** Two hundred readers arrive over ten seconds while a scanner at their address keeps at it. */
async function shareWithScanner(scene, from, extraHeaders = () => ({})) {
  const scanner = { from, headers: { ...curlHeaders("gobuster/3.5"), ...extraHeaders(0) } };
  await getBlocked(scene.url, scanner);
  const probes = scene.swarm(async () => (await scan(scene.url, 1, () => scanner))[0], {
    rate: 20,
  });
  const readers = Array.from({ length: 200 }, async (_, index) => {
    await sleep(index * 50);
    const headers = { ...navigationHeaders(browserAgent(index)), ...extraHeaders(index + 1) };
    return readPage(scene.url, `/articles/${index % 40}`, { from, headers });
  });
  const pages = admitted(await Promise.all(readers));
  assert.ok(pages >= 198, `only ${pages} of 200 got their page straight away`);
  assert.ok(probes.shareAdmitted(0) <= 0.05, "the scanner hid among the readers");
}

describe("crowds", { concurrency: 3 }, () => {
  it("two hundred people at one address are not punished for a scanner among them", () =>
    inScene({}, (scene) => shareWithScanner(scene, newAddress())));

  it("nor are they while a swarm is held off", () =>
    inScene({}, async (scene) => {
      await heldOff(scene.scrape());
      await shareWithScanner(scene, newAddress());
    }));

  it("nor behind a proxy that nobody said to trust, which status then points out", () =>
    inScene({}, async (scene) => {
      await shareWithScanner(scene, newAddress(), (index) => ({
        "X-Forwarded-For": `198.51.100.${index + 1}`,
      }));
      const status = () => portreeve(["status", "--state", scene.server.state]);
      await until("status to name the flag", async () =>
        /trust.proxy/.test((await status()).stdout),
      );
    }));

  it("a flash crowd is not throttled, and at most 1% of it meets a check", () =>
    inScene({}, async (scene) => {
      const reader = (index) =>
        readPage(scene.url, "/articles/1", {
          from: newAddress(),
          headers: navigationHeaders(browserAgent(index)),
        });
      const crowd = scene.swarm(reader, { rate: 60 });
      await sleep(25_000);
      await crowd.stop();
      assert.deepEqual(
        crowd.outcomes.filter(({ status }) => status !== 200 && status !== 403),
        [],
      );
      assert.ok(crowd.shareAdmitted(0) >= 0.99, `${crowd.shareAdmitted(0)} met no check`);
    }));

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
