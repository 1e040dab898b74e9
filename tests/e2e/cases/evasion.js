// Ways round the filter that one client, or one solved check, might try.
import assert from "node:assert/strict";
import { before, it } from "node:test";
import { headersOf, launchBrowser, newPerson } from "../../support/browser.js";
import { DISGUISES, browserAgent, curlHeaders, libraryHeaders } from "../../support/headers.js";
import { newAddress } from "../../support/network.js";
import {
  admitted,
  getBlocked,
  getRefused,
  newBrowserClient,
  passCheck,
  repeat,
  scan,
  withHeaders,
} from "../../support/scene.js";
import { PROXY } from "./stage.js";

export function evasionCases(stage) {
  let scene;

  const crawl = (count, client) =>
    repeat(count, (index) => scene.get(`/articles/${index}`, client(index)));
  const assertAtMost = (limit, responses) =>
    assert.ok(admitted(responses) <= limit, `${admitted(responses)} of ${responses.length} got in`);

  before(() => (scene = stage.scene));

  it("a headless browser that passes the check and then crawls loses its clearance", async () => {
    const browser = await launchBrowser();
    try {
      const crawler = await newPerson(browser, scene.url);
      await getRefused(scene.url, { from: crawler.relay.from, headers: await headersOf(browser) });
      await crawler.page.goto("/articles/0");
      await crawler.page.waitForSelector("#content");
      const [{ name, value }] = await crawler.context.cookies();
      const met = crawler.refusals.length;
      for (let number = 1; crawler.refusals.length === met; number++) {
        assert.ok(number < 150, "it crawled on unhindered");
        await crawler.page.goto(`/articles/${number}`, { waitUntil: "commit" });
      }
      const elsewhere = withHeaders(newBrowserClient(), { Cookie: `${name}=${value}` });
      assert.equal((await scene.get("/articles/0", elsewhere)).policy, "block");
    } finally {
      await browser.close();
    }
  });

  it("a crawler that solves every check it meets gains little by it", async () => {
    let client = newBrowserClient();
    const responses = await repeat(2000, async (index) => {
      const response = await scene.get(`/articles/${index}`, client);
      const mayRetry = response.status === 403 && index % 20 === 0;
      const clearance = mayRetry && (await passCheck(scene.url, client, response));
      client = clearance ? withHeaders(client, { Cookie: clearance }) : client;
      return response;
    });
    assertAtMost(20, responses.slice(500));
  });

  for (const [name, headers] of Object.entries(DISGUISES)) {
    it(`one address cannot crawl without limit as ${name}`, async () => {
      const from = newAddress();
      const responses = await crawl(700, () => ({ from, headers: headers(0) }));
      assertAtMost(4, responses.slice(500));
    });
  }

  it("a new agent name for every probe does not reset a scanner's record", async () => {
    const from = newAddress();
    const client = (index) => ({
      from,
      headers: libraryHeaders(`${browserAgent(index)} R/${index}`),
    });
    assertAtMost(40, await scan(scene.url, 300, client));
  });

  it("nor does a new address within one IPv6 /64, while the next /64 is untouched", async () => {
    const client = (address) => ({
      from: PROXY,
      headers: { ...libraryHeaders(), "X-Forwarded-For": address },
    });
    assertAtMost(
      25,
      await scan(scene.url, 300, (index) => client(`2001:db8:0:1:${index}::${index + 1}`)),
    );
    assert.equal((await scene.get("/articles/1", client("2001:db8:0:2::1"))).status, 200);
  });

  it("nor does a forged X-Forwarded-For, sent directly or through a trusted proxy", async () => {
    const from = newAddress();
    const forged = (index) => `203.0.113.${index % 250}`;
    const client = (peer, chain) => ({
      from: peer,
      headers: { ...libraryHeaders(), "X-Forwarded-For": chain },
    });
    assertAtMost(25, await scan(scene.url, 200, (index) => client(from, forged(index))));
    assertAtMost(
      25,
      await scan(scene.url, 200, (index) => client(PROXY, `${forged(index)}, 198.51.100.7`)),
    );
    assert.equal((await scene.get("/articles/1", client(PROXY, forged(1)))).status, 200);
  });

  it("an exempt path is open to a blocked client, but leads nowhere else", async () => {
    const client = { from: newAddress(), headers: curlHeaders() };
    await getBlocked(scene.url, client);
    for (const path of ["/api/hooks", "/api/hooks/push?a=1"]) {
      assert.equal((await scene.get(path, client)).status, 200, path);
    }
    const detours = [
      "/api/hooksmith",
      "/api/hooks/../secret",
      "/api/hooks/%2e%2e/secret",
      "/api/hooks%2f..%2fsecret",
      "/api/hooks/..;/secret",
      "/api/secret?/api/hooks",
      "/api/secret/../hooks",
      "/.well-known/acme-challenge/../../api/secret",
      "/robots.txt/../api/secret",
    ];
    for (const path of detours) {
      await scene.get(path, client);
    }
    const leaked = scene.site.requests
      .map(({ url }) => url)
      .filter((url) => /secret|smith/.test(url));
    assert.deepEqual(leaked, []);
  });

  it("one solved check shared by a swarm is one visit with one budget, across workers", async () => {
    const solver = newBrowserClient();
    const Cookie = await passCheck(scene.url, solver, await stage.suspect(solver));
    const member = (index) =>
      scene.get(`/articles/${index}`, withHeaders(newBrowserClient(), { Cookie }));
    const wave = (round) =>
      Promise.all(Array.from({ length: 20 }, (_, index) => member(round * 20 + index)));
    const responses = (await repeat(40, wave)).flat();
    assert.ok(admitted(responses) > 0);
    assertAtMost(100, responses);
  });
}
