// What must hold behind any front end.
import assert from "node:assert/strict";
import { request } from "./client.js";
import { curlHeaders, navigationHeaders } from "./headers.js";
import { newAddress } from "./network.js";
import { heldOff, newBrowserClient, readPage } from "./scene.js";
import { FEED } from "./site.js";
import { oneRequestEach } from "./swarm.js";
import { until } from "./wait.js";

/** An order about an address reaches that visitor, whoever it claims to be, and nobody else. */
export async function assertKnowsAddresses(scene, url) {
  const [denied, other] = [newAddress(), newAddress()];
  const ask = (from, claim) =>
    request(`${url}/feed.xml`, {
      from,
      headers: { ...curlHeaders(), "X-Forwarded-For": claim, "CF-Connecting-IP": claim },
    });
  await scene.server.command("deny", denied);
  await until("the order to act", async () => (await ask(denied, other)).status === 403);
  assert.equal((await ask(other, denied)).text, FEED);
}

/** Holds off a swarm of libraries and one that copies Chrome. The second stays on. */
export async function assertHoldsSwarms(scene, url) {
  const scrape = (first, headers) =>
    scene.swarm(
      oneRequestEach((index) => `${url}/articles/${first + index}`, headers),
      { rate: 30 },
    );
  const swarms = [scrape(100_000), scrape(200_000, () => navigationHeaders())];
  await Promise.all(swarms.map((swarm) => heldOff(swarm)));
  const feed = await request(`${url}/feed.xml`, { from: newAddress(), headers: curlHeaders() });
  assert.equal(feed.text, FEED);
  await swarms[0].stop();

  await readPage(url, "/articles/4242", newBrowserClient());
  assert.ok(scene.site.requests.some((each) => each.url === "/articles/4242"));
  const { warnings } = await scene.server.command("status");
  assert.ok(!warnings.some(({ name }) => name === "untrusted_proxy"));
}
