// Swarms with one request an address are learnt, whatever they call themselves.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { DISGUISES, curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { assertRefusal, heldOff, inScene, newBrowserClient, readPage } from "../support/scene.js";
import { FEED } from "../support/site.js";
import { oneRequestEach } from "../support/swarm.js";
import { sleep } from "../support/wait.js";

// The names of a swarm's first members were seen while all was calm, and are spared for a while.
const FRESH = 100_000;

describe("a swarm", { concurrency: true }, () => {
  for (const [name, headers] of Object.entries(DISGUISES)) {
    it(`posing as ${name} is held off, and gets no page in place of data`, () =>
      inScene({}, async (scene) => {
        await heldOff(scene.scrape(headers));
        const ask = (index) =>
          scene.get(`/articles/${index}`, { from: newAddress(), headers: headers(FRESH + index) });
        const refusal = (await Promise.all([1, 2, 3, 4, 5, 6].map(ask))).find(
          ({ policy }) => policy,
        );
        assertRefusal(refusal);
        assert.equal(refusal.status, 429);
        assert.doesNotMatch(refusal.headers["content-type"], /html/);
        assert.equal((await readPage(scene.url, "/articles/1", newBrowserClient())).status, 200);
      }));
  }

  it("that floods the feed is throttled, while a subscriber keeps reading it", () =>
    inScene({}, async (scene) => {
      const headers = curlHeaders(
        "Mozilla/5.0 (compatible; Miniflux/2.2.0; +https://miniflux.app)",
      );
      const subscriber = { from: newAddress(), headers };
      assert.equal((await scene.get("/feed.xml", subscriber)).text, FEED);
      await sleep(10_000);
      assert.equal((await scene.get("/feed.xml", subscriber)).text, FEED);
      await heldOff(
        scene.swarm(
          oneRequestEach(
            () => `${scene.url}/feed.xml`,
            () => headers,
          ),
        ),
      );
      assert.equal((await scene.get("/feed.xml", subscriber)).text, FEED);
    }));

  for (const learner of ["default", "cmabfas"]) {
    it(`with browsers' names is learnt live by the ${learner} learner`, () =>
      inScene({ args: ["--learner", learner] }, async (scene) => {
        await heldOff(scene.scrape());
        assert.equal((await scene.server.command("status")).learner, learner);
        assert.equal(
          (await scene.get("/api/berths", { from: newAddress(), headers: curlHeaders() })).status,
          200,
        );
      }));
  }
});
