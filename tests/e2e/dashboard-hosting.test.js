// A host of 300 sites: what is learnt on one helps the others, and no tenant can harm a neighbour.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { adminApi } from "../support/admin.js";
import { browserAgent, curlHeaders, libraryHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { reply } from "../support/origin.js";
import { siteName } from "../support/patrol.js";
import {
  admitted,
  heldOff,
  newBrowserClient,
  readPage,
  repeat,
  startScene,
  withHeaders,
} from "../support/scene.js";
import { page } from "../support/site.js";

const SITES = 300;
const on = (index, client) => withHeaders(client, { Host: siteName(index) });
const scraper = (site, index) => ({ Host: siteName(site), ...libraryHeaders(browserAgent(index)) });

/** Honest tools that come to the other sites for the first time. The last has the swarm's headers. */
const NEW_TOOLS = [
  ["/articles/1", { headers: curlHeaders() }],
  ["/feed.xml", { headers: { ...curlHeaders("Newsboat/2.21"), "Accept-Encoding": "gzip" } }],
  ["/api/hooks", { method: "POST", body: "{}", headers: libraryHeaders("Forge-Hook/3") }],
  ["/api/tides", { headers: libraryHeaders() }],
];

/** The last tenant answers everything as missing, so that all its visitors look like scanners. */
function article(request, response) {
  const isSpiteful = request.headers.host === siteName(SITES - 1);
  reply(response, isSpiteful ? 404 : 200, "text/html", page("Article"));
}

describe("with 300 quiet sites", () => {
  let scene;
  before(async () => {
    const sites = Array.from({ length: SITES }, (_, index) => `site ${siteName(index)} {}`);
    scene = await startScene({ config: sites.join("\n"), routes: { "/articles/": article } });
  });
  after(() => scene.stop());

  it("a tenant's responses get nobody blocked on another site", async () => {
    for (const client of [{ from: newAddress(), headers: curlHeaders() }, newBrowserClient()]) {
      const visit = (site) => (index) => scene.get(`/articles/${index}`, on(site, client));
      assert.equal((await repeat(100, visit(SITES - 1))).at(-1).policy, "block");
      assert.equal(admitted(await repeat(5, visit(1))), 5);
    }
  });

  it("nor does an alarm that they raise touch the same tool on the others", async () => {
    const headers = (site) => ({ Host: siteName(site), "User-Agent": "Wget/1.21.3" });
    const fetch = (index) =>
      scene.get("/articles/1", { from: newAddress(), headers: headers(index % (SITES - 1)) });
    const others = scene.swarm(fetch, { rate: 3 });
    const victims = await heldOff(scene.scrape(() => headers(SITES - 1)));
    await Promise.all([victims.stop(), others.stop()]);
    assert.equal(admitted(others.outcomes), others.outcomes.length);
  });

  it("a swarm learnt on one is held off on the rest, and readers and tools are not", async (t) => {
    const regular = on(7, { from: newAddress(), headers: libraryHeaders() });
    assert.equal(admitted(await repeat(3, () => scene.get("/api/tides", regular))), 3);
    const first = await heldOff(scene.scrape((index) => scraper(0, index)));
    const api = await adminApi(scene.server);
    assert.equal((await api(`status?site=${siteName(0)}`)).alarm_count, 1);
    await first.stop();

    const spread = scene.scrape((index) => scraper(1 + (index % (SITES - 2)), index));
    await heldOff(spread, 0.1);
    assert.equal(admitted(await repeat(20, () => scene.get("/api/tides", regular))), 20);
    for (const [path, client] of NEW_TOOLS) {
      const use = (index) => scene.get(path, on(10 + index, { ...client, from: newAddress() }));
      assert.equal(admitted(await repeat(10, use)), 10, client.headers["User-Agent"]);
    }
    await spread.stop();
    t.diagnostic(`${admitted(spread.outcomes)} of ${spread.outcomes.length} got in`);
    assert.ok(admitted(spread.outcomes) < 3 * SITES, "each site had to learn it by itself");
    const { alarms } = await api(`status?site=${siteName(7)}`);
    assert.deepEqual(
      alarms.map(({ site, policy }) => [site, policy]),
      [["many sites", "throttle"]],
    );
    assert.equal((await readPage(scene.url, "/articles/1", on(7, newBrowserClient()))).status, 200);
  });
});
