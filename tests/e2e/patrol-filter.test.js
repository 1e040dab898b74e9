// The two halves together: 200 sites behind nginx, and an upload that plants a marker in one.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { request } from "../support/client.js";
import { libraryHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { reply, startOrigin } from "../support/origin.js";
import {
  describeFindings,
  operate,
  siteFolders,
  siteName,
  startWebhook,
} from "../support/patrol.js";
import { serveDuring } from "../support/serve.js";
import { until } from "../support/wait.js";

const SITES = 200;
const TICK_MS = 300;

/** Serves each host's folder, and stores whatever is posted to /upload there. */
function startHosting(root) {
  return startOrigin(({ method, url, headers, body }, response) => {
    const folder = join(root, headers.host);
    if (method === "POST" && url === "/upload") {
      writeFileSync(join(folder, "marker.txt"), body);
    }
    const file = join(folder, method === "POST" ? "index.php" : url);
    const found = existsSync(file);
    reply(response, found ? 200 : 404, "text/html", found ? readFileSync(file) : "Not found");
  });
}

async function startSites(t, scheduler) {
  const root = siteFolders(SITES);
  const origin = await startHosting(root);
  t.after(() => origin.stop());
  const webhook = await startWebhook(t);
  const names = Array.from({ length: SITES }, (_, index) => siteName(index));
  const server = await serveDuring(t, {
    upstream: origin.url,
    config: `server_names = {${names.join(", ")}} ${webhook.setting}
      patrol_scheduler = ${scheduler} patrol_budget = 1 patrol_tick = ${TICK_MS}ms
      component sites { path = "${root}/*" }`,
  });
  const send = (from, host, path, body) =>
    request(server.url + path, {
      from,
      method: body ? "POST" : "GET",
      headers: { Host: host, ...libraryHeaders() },
      body,
    });
  return { ...operate(server.state), server, send, events: webhook.events };
}

async function breakIn(sites, victim, from) {
  for (const path of ["/.env", "/admin", "/backup.zip", "/setup.php", "/old", "/phpinfo.php"]) {
    await sites.send(from, victim, path);
  }
  assert.equal((await sites.send(from, victim, "/upload", "harmless")).status, 200);
  return (await sites.command()).ticks;
}

test("the filter's alert brings the finding well before round-robin's", async (t) => {
  const both = await Promise.all(["default", "round-robin"].map((name) => startSites(t, name)));
  const [learning, rotating] = both;
  await Promise.all(both.map((sites) => sites.baselines()));
  // Half a cycle ahead of round-robin, which is its mean wait.
  const { components, ticks } = await rotating.command();
  const victim = components[(ticks + SITES / 2) % SITES].name;
  const [intruder, bystander] = [newAddress(), newAddress()];
  await learning.send(bystander, components[0].name, "/comment", "on another site");
  const began = await Promise.all(both.map((sites) => breakIn(sites, victim, intruder)));

  const waits = await Promise.all(
    both.map(async (sites, index) => {
      const found = async () => (await sites.events()).length > 0;
      await until("the finding", found, { timeout: 2 * SITES * TICK_MS });
      return (await sites.command()).ticks - began[index];
    }),
  );
  t.diagnostic(`found after ${waits[0]} ticks; round-robin took ${waits[1]}`);
  assert.ok(waits[0] < waits[1] / 2, `${waits}`);

  const [finding] = await learning.events();
  assert.equal(finding.component, victim);
  assert.deepEqual(describeFindings(finding), ["added marker.txt"]);
  const incident = () => learning.command("incidents", `${finding.incident}`);
  const { writers, blamed } = await until("the filter to be told", async () => {
    const now = await incident();
    return now.blamed > 0 && now;
  });
  assert.equal(blamed, 1);
  assert.deepEqual(
    writers.map(({ address, method, path }) => [address, method, path]),
    [[intruder, "POST", "/upload"]],
  );
  const alerted = (await learning.command()).components.find(({ name }) => name === victim);
  assert.ok(alerted.alerts > 0);

  await learning.server.command("forget", intruder);
  assert.deepEqual((await incident()).writers, []);
});
