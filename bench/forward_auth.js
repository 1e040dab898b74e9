// What forward-auth costs: the same abuse and the same load through Caddy, by each of its two recipes.
import { request } from "../tests/support/client.js";
import { curlHeaders, libraryHeaders, navigationHeaders } from "../tests/support/headers.js";
import { newAddress } from "../tests/support/network.js";
import { startFront, startSceneFrom } from "../tests/support/recipes.js";
import { admitted, repeat, scan } from "../tests/support/scene.js";
import { CREDENTIALS, storageRoutes } from "../tests/support/services.js";
import { oneRequestEach } from "../tests/support/swarm.js";
import { until } from "../tests/support/wait.js";
import { cpuMicroseconds, startLoad } from "./overhead/load.js";
import { median } from "./support/figures.js";
import { count, readFlags } from "./support/flags.js";

const WAYS = {
  "As a proxy": ["Caddyfile", "behind.conf"],
  "By forward-auth": ["Caddyfile with forward-auth", "forward-auth.conf"],
};
const TRIES = 300;
const SWARM = { rate: 50, seconds: 30, backlog: Infinity };
const SWARM_SIZE = SWARM.rate * SWARM.seconds;
const LOAD_SECONDS = 3;
const FORM = { "Content-Type": "application/x-www-form-urlencoded" };

/** How many of one client's requests reach the site. `describe(index)` gives `[path, options]`. */
async function fromOneAddress(url, describe) {
  const from = newAddress();
  const send = ([path, options]) => request(url + path, { from, ...options });
  return admitted(await repeat(TRIES, (index) => send(describe(index))));
}

async function fromSwarm(scene, member) {
  const swarm = scene.swarm(member, SWARM);
  await until("the swarm to end", () => swarm.outcomes.length >= SWARM_SIZE, { timeout: 300_000 });
  return admitted(swarm.outcomes);
}

const article = (url) => (index) => `${url}/articles/${index}`;
const post = (headers, index) => ({
  method: "POST",
  headers: { ...headers, ...FORM },
  body: `text=${index}`,
});

const MEASURES = {
  [`Scanner, of ${TRIES}`]: async (_, { url }) => {
    const client = { from: newAddress(), headers: libraryHeaders() };
    return admitted(await scan(url, TRIES, () => client));
  },
  [`Password guesser, of ${TRIES}`]: (_, { url }) =>
    fromOneAddress(url, (index) => [
      "/dav/",
      { headers: { ...curlHeaders(), Authorization: CREDENTIALS + index } },
    ]),
  [`Form spam from a tool, of ${TRIES}`]: (_, { url }) =>
    fromOneAddress(url, (index) => ["/notes", post(libraryHeaders(), index)]),
  [`Form spam with Chrome's headers, of ${TRIES}`]: (_, { url }) =>
    fromOneAddress(url, (index) => ["/notes", post(navigationHeaders(), index)]),
  [`Crawler with Chrome's headers, of ${TRIES}`]: (_, { url }) =>
    fromOneAddress(url, (index) => [`/articles/${index}`, { headers: navigationHeaders() }]),
  [`Swarm of libraries, of ${SWARM_SIZE}`]: (scene, { url }) =>
    fromSwarm(scene, oneRequestEach(article(url))),
  [`Swarm with Chrome's headers, of ${SWARM_SIZE}`]: (scene, { url }) =>
    fromSwarm(
      scene,
      oneRequestEach(article(url), () => navigationHeaders()),
    ),
  async "CPU µs a request, Caddy and Portreeve together"(scene, front) {
    // Any load that wrk can make is abuse. Observing does all the same work, and then passes it.
    await scene.server.command("mode", "observe");
    const load = { url: `${front.url}/articles/1`, headers: navigationHeaders() };
    await until("the mode to act", () => startLoad(load, 1).answered.catch(() => false));
    const cpu = () => cpuMicroseconds([scene.server.pid, front.pid]);
    const before = cpu();
    const requests = await startLoad(load, LOAD_SECONDS).answered;
    return Math.round((cpu() - before) / requests);
  },
};

/** Each measure meets a filter that has learnt nothing yet. */
async function take(measure, [frontRecipe, config]) {
  const scene = await startSceneFrom(config, { routes: storageRoutes() });
  const front = await startFront("caddy", frontRecipe, scene);
  return measure(scene, front).finally(() => front.stop().then(scene.stop));
}

const { rounds } = readFlags({
  rounds: { help: "runs of which the median is shown", read: count, preset: 3 },
});

console.log(`| Requests that reach the site | ${Object.keys(WAYS).join(" | ")} |\n|---|---|---|`);
for (const [name, measure] of Object.entries(MEASURES)) {
  const runs = await repeat(rounds, () =>
    Promise.all(Object.values(WAYS).map((way) => take(measure, way))),
  );
  const cells = Object.keys(WAYS).map((_, way) => median(runs.map((run) => run[way])));
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
