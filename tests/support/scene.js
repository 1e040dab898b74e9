// The sample site behind `portreeve serve`, and the abuse that tests of the filter set on it.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { request, requestAsTold } from "./client.js";
import { libraryHeaders, navigationHeaders } from "./headers.js";
import { newAddress } from "./network.js";
import { startServe } from "./portreeve.js";
import { startSite } from "./site.js";
import { oneRequestEach, startSwarm } from "./swarm.js";
import { until } from "./wait.js";

/** The backlog keeps a swarm from starving its own test on an overloaded machine. */
const SWARM = { rate: 50, backlog: 100 };
const HELD_WINDOW_MS = 3000;

/** `routes` adds to the site, `config` may be a function of its URL, and the rest is startServe()'s. */
export async function startScene({ routes, config, ...options } = {}) {
  const site = await startSite(routes);
  const text = typeof config === "function" ? config(site.url) : config;
  const server = await startServe({ upstream: site.url, config: text, ...options });
  const swarms = [];
  const scene = {
    site,
    server,
    url: server.url,
    get: (path, settings) => requestAsTold(server.url + path, settings),
    /** Starts a swarm that ends with the scene. */
    swarm(member, settings) {
      swarms.push(startSwarm(member, { ...SWARM, ...settings }));
      return swarms.at(-1);
    },
    /** Starts a swarm in which each address asks for one article, with `headers(index)`. */
    scrape: (headers, settings) =>
      scene.swarm(
        oneRequestEach((index) => `${server.url}/articles/${1000 + index}`, headers),
        settings,
      ),
    async stop() {
      await Promise.all(swarms.map((swarm) => swarm.stop()));
      const { status, stderr } = await server.stop();
      site.stop();
      assert.equal(status, 0, stderr);
      assert.doesNotMatch(stderr, /exited on signal/);
    },
  };
  return scene;
}

/** Runs `body(scene)` in a scene of its own. */
export async function inScene(options, body) {
  const scene = await startScene(options);
  try {
    return await body(scene);
  } finally {
    await scene.stop();
  }
}

/** Waits until at most `share` of a swarm's last three seconds reached the site. */
export async function heldOff(swarm, share = 0.05) {
  const recent = () => swarm.shareAdmitted(Date.now() - HELD_WINDOW_MS);
  await until("the swarm to be held off", () => recent() <= share, {
    timeout: 60_000,
    interval: 250,
  }).catch((error) =>
    assert.fail(`${error.message}: ${(recent() * 100).toFixed(1)}% still gets in`),
  );
  return swarm;
}

/** Calls `send(index)` `count` times, one after the other, and returns what it gave. */
export async function repeat(count, send) {
  const results = [];
  for (let index = 0; index < count; index++) {
    results.push(await send(index));
  }
  return results;
}

/** How many of these responses came from the site. */
export function admitted(responses) {
  return responses.filter((response) => !response.policy).length;
}

/** Asks for paths that do not exist. `client(index)` gives each request's options. */
export function scan(url, count, client) {
  return repeat(count, (index) => request(`${url}/${randomUUID().slice(0, 8)}.php`, client(index)));
}

function scanUntil(url, client, what, accept) {
  const probe = async () => (await scan(url, 1, () => client)).find(accept);
  return until(`the scanner to be ${what}`, probe, { interval: 0, timeout: 90_000 });
}

/** Scans as `client` until it is blocked, and returns the refusal. */
export function getBlocked(url, client = { from: newAddress(), headers: libraryHeaders() }) {
  return scanUntil(url, client, "blocked", ({ policy }) => policy === "block");
}

/** Likewise for a client that may be refused for resembling others before it earns a block. */
export function getRefused(url, client) {
  return scanUntil(url, client, "refused", ({ policy }) => policy);
}

/** The challenge on a check page. */
export function challengeOf({ status, text }) {
  const attribute = (name) => new RegExp(`data-${name}="([^"]*)"`).exec(text)?.[1];
  assert.ok(attribute("token"), `status ${status} came without a challenge`);
  return { token: attribute("token"), bits: Number(attribute("bits")) };
}

export function zeroBits(token, nonce) {
  return Math.clz32(createHash("sha256").update(`${token}${nonce}`).digest().readUInt32BE());
}

/** Does the proof of work as the page's script would. */
export function solve({ token, bits }) {
  let nonce = 0;
  while (zeroBits(token, nonce) < bits) {
    nonce++;
  }
  return nonce;
}

export function submit(url, client, token, nonce) {
  return request(
    `${url}/.portreeve/solve?token=${encodeURIComponent(token)}&nonce=${nonce}`,
    client,
  );
}

/** The `name=value` of the clearance that a response sets, if any. */
export function clearanceOf(response) {
  return response.headers["set-cookie"]
    ?.find((line) => line.startsWith("portreeve="))
    ?.split(";")[0];
}

/** Passes the check on a refusal, and returns the clearance unless it was withheld. */
export async function passCheck(url, client, refusal) {
  const challenge = challengeOf(refusal);
  return clearanceOf(await submit(url, client, challenge.token, solve(challenge)));
}

/** A client that looks like a browser, from an address of its own. */
export function newBrowserClient() {
  return { from: newAddress(), headers: navigationHeaders() };
}

export function withHeaders(client, headers) {
  return { ...client, headers: { ...client.headers, ...headers } };
}

/** What every refusal must look like. */
export function assertRefusal({ status, headers }) {
  assert.ok(status >= 400 && status < 500, `a refusal had status ${status}`);
  assert.match(headers["cache-control"], /no-store/);
  assert.match(headers["portreeve-id"], /^\S+$/);
  if (status === 429) {
    assert.match(headers["retry-after"], /^[1-9]\d*$/);
  }
}

/**
 * A script's stand-in for a browser, where a test needs hundreds: it loads the page's assets and
 * preloads, and passes a check. Returns the first answer, which shows whether it met one.
 */
export async function readPage(url, path, client) {
  const first = await request(url + path, client);
  let [response, reader] = [first, client];
  if (first.status === 403) {
    reader = withHeaders(client, { Cookie: await passCheck(url, client, first) });
    response = await request(url + path, reader);
  }
  const links = `${response.headers.link ?? ""} ${response.text}`;
  const assets = [...links.matchAll(/(?:^<|src="|"stylesheet" href=")(\/[^">]+)/g)];
  const fetcher = withHeaders(reader, {
    "Upgrade-Insecure-Requests": undefined,
    Accept: "*/*",
    Referer: url + path,
  });
  await Promise.all(assets.map(([, asset]) => request(url + asset, fetcher)));
  return first;
}
