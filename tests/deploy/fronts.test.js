// The recipes for Caddy, Traefik, HAProxy and Apache, against those servers. Not part of CI.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { headersOf, launchBrowser, newPerson } from "../support/browser.js";
import { request } from "../support/client.js";
import { assertHoldsSwarms, assertKnowsAddresses } from "../support/front-story.js";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { startFront, startSceneFrom } from "../support/recipes.js";
import { heldOff } from "../support/scene.js";
import { copyHeaders } from "../support/origin.js";
import { until } from "../support/wait.js";

const RECIPES = [
  ["caddy", "Caddyfile", "behind.conf"],
  ["traefik", "traefik/wiki.yml", "behind.conf"],
  ["haproxy", "haproxy.cfg", "behind.conf"],
  ["haproxy", "haproxy-tcp.cfg", "behind.conf", "proxy_protocol = true"],
  ["apache2", "/etc/apache2/sites-enabled/wiki.conf", "behind.conf"],
  ["caddy", "Caddyfile with forward-auth", "forward-auth.conf"],
  ["traefik", "traefik/wiki.yml with forward-auth", "forward-auth.conf"],
];

let browser;

async function assertDropsClaims(scene, url) {
  const from = newAddress();
  const names = ["For", "Host", "Proto", "Port", "Prefix"];
  const claims = Object.fromEntries(names.map((name) => [`X-Forwarded-${name}`, "forged"]));
  await request(`${url}/api/a%2Fb`, { from, headers: { ...curlHeaders(), ...claims } });
  const { headers } = scene.site.requests.find((each) => each.url === "/api/a%2Fb");
  assert.equal(headers["x-forwarded-for"], from);
  assert.doesNotMatch(JSON.stringify(headers), /forged/);
}

/** A person at the address of a crawler that copies their browser, who reads and then writes. */
async function assertLetsPersonThrough(scene, url, javaScriptEnabled) {
  const person = await newPerson(browser, url, { javaScriptEnabled });
  const crawler = { from: person.relay.from, headers: await headersOf(browser, "127.0.0.1") };
  let page = 0;
  const refused = async () => (await request(`${url}/articles/${page++}`, crawler)).policy;
  await until("the crawler to be refused", refused, { interval: 0 });
  await person.page.goto("/write", { waitUntil: "commit" });
  await person.page.click("#send");
  await person.page.locator("#content", { hasText: "Saved" }).waitFor();
  await person.leave();
  assert.equal(person.refusals[0].status, 403);
}

/** During a swarm of copies of a form, the request to send one again leads to the front end. */
async function assertKeepsForm(scene, url) {
  const form = scene.site.requests.find(({ method }) => method === "POST");
  const headers = { ...copyHeaders(form), Cookie: undefined };
  const spam = { method: "POST", headers, body: form.body };
  await heldOff(
    scene.swarm(() => request(`${url}/notes`, { ...spam, from: newAddress() }), { rate: 30 }),
  );
  const resend = await until("a request to send again", async () => {
    const answer = await request(`${url}/notes`, { ...spam, from: newAddress() });
    return answer.status === 307 && answer;
  });
  assert.equal(new URL(resend.headers.location, `http://${headers.Host}`).host, headers.Host);
}

describe("behind a real front end", { concurrency: 2 }, () => {
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());

  for (const [program, name, config, more] of RECIPES) {
    it(`${name}: visitors are told apart, swarms held off and people let through`, async (t) => {
      const scene = await startSceneFrom(config, { more });
      t.after(() => scene.stop());
      const front = await startFront(program, name, scene);
      t.after(() => front.stop());
      const probe = () => request(`${front.url}/robots.txt`, { from: newAddress() });
      await until("the routes", async () => (await probe()).status === 200);

      await assertKnowsAddresses(scene, front.url);
      await assertLetsPersonThrough(scene, front.url, true);
      await assertHoldsSwarms(scene, front.url);
      if (config === "behind.conf") {
        await assertDropsClaims(scene, front.url);
      } else {
        await assertLetsPersonThrough(scene, front.url, false);
        await assertKeepsForm(scene, front.url);
      }
    });
  }
});
