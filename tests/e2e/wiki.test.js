// What Portreeve is for, under default settings: a real DokuWiki, its readers, and its scrapers.
// The tests are one story, told in order.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { launchBrowser, newPerson } from "../support/browser.js";
import { request } from "../support/client.js";
import { startDokuWiki, wikiUser } from "../support/dokuwiki.js";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { startServe } from "../support/portreeve.js";
import { admitted, assertRefusal, scan } from "../support/scene.js";
import { oneRequestEach, startSwarm } from "../support/swarm.js";
import { sleep } from "../support/wait.js";

const PAGES = 1000;

describe("a DokuWiki behind portreeve serve", () => {
  let wiki, server, browser, swarm;

  const scrape = () =>
    startSwarm(oneRequestEach((index) => `${server.url}/doku.php?id=topic${index % PAGES}`));

  async function readLogInAndEdit(text) {
    const person = await newPerson(browser, server.url);
    const { page } = person;
    await page.goto("/doku.php?id=start");
    await page.getByRole("link", { name: "Topic 1", exact: true }).click();
    await page.getByText("Notes on berth 1.").waitFor();
    await page.click(".action.login a");
    await page.fill("[name=u]", wikiUser.name);
    await page.fill("[name=p]", wikiUser.password);
    await page.press("[name=p]", "Enter");
    await page.waitForSelector(".action.logout");
    await page.click("#dokuwiki__pagetools .edit a");
    await page.fill("#wiki__text", `====== Topic 1 ======\n\nNotes on berth 1.\n\n${text}`);
    await page.click("#edbtn__save");
    await page.locator(".page p", { hasText: text }).waitFor();
    assert.ok(readFileSync(wiki.pageFile("topic1"), "utf8").includes(text));
    const cookies = await person.context.cookies();
    await person.leave();
    return { refusals: person.refusals, cookies: cookies.map(({ name }) => name) };
  }

  before(async () => {
    [wiki, browser] = await Promise.all([startDokuWiki({ pages: PAGES }), launchBrowser()]);
    server = await startServe({ upstream: wiki.url });
  });

  after(async () => {
    await swarm?.stop();
    await Promise.all([browser?.close(), server?.stop(), wiki?.stop()]);
  });

  it("a person reads, logs in and saves an edit without noticing the filter", async () => {
    const { refusals, cookies } = await readLogInAndEdit("Dredged in spring — 4 m.");
    assert.deepEqual(refusals, []);
    assert.ok(!cookies.includes("portreeve"));
  });

  it("a path scanner from one address is stopped", async () => {
    const client = { from: newAddress(), headers: curlHeaders("gobuster/3.5") };
    const responses = await scan(server.url, 500, () => client);
    assert.ok(admitted(responses) <= 25, `${admitted(responses)} of 500 probes got in`);
    const refusal = await request(`${server.url}/doku.php?id=start`, client);
    assert.equal(refusal.policy, "block");
    assertRefusal(refusal);
  });

  it("after 20 s at most 5% of a swarm with one request an address gets in", async (test) => {
    swarm = scrape();
    const share = await swarm.shareAdmittedAfter(20);
    test.diagnostic(`${(share * 100).toFixed(1)}% got in`);
    assert.ok(share <= 0.05, `${share} of the swarm got in`);
  });

  it("meanwhile a person still reads, logs in and saves an edit", async () => {
    const started = Date.now();
    await readLogInAndEdit("Closed for the regatta.");
    assert.ok(swarm.shareAdmitted(started) <= 0.05);
  });

  it("after a restart the swarm is held off from its first request", async () => {
    await swarm.stop();
    assert.equal((await server.stop()).status, 0);
    server = await startServe({ upstream: wiki.url, state: server.state, port: server.port });
    swarm = scrape();
    await sleep(4000);
    await swarm.stop();
    const share = swarm.shareAdmitted(swarm.started);
    assert.ok(share <= 0.05, `${share} of the swarm got in`);
  });
});
