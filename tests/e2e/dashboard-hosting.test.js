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

  it("a swarm learnt on one is held off on the rest, and readers are not", async (t) => {
    const first = await heldOff(scene.scrape((index) => scraper(0, index)));
    const api = await adminApi(scene.server);
    assert.equal((await api(`status?site=${siteName(0)}`)).alarm_count, 1);
    await first.stop();

    const spread = scene.scrape((index) => scraper(1 + (index % (SITES - 2)), index));
    await heldOff(spread, 0.1);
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
