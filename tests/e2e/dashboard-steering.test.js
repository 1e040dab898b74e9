// What stands behind the dashboard: the demo's swarm, kinds of visitor, and the operator's own page.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { adminApi } from "../support/admin.js";
import { request } from "../support/client.js";
import { startDaemon } from "../support/daemon.js";
import { temporaryFile } from "../support/files.js";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { inScene, newBrowserClient, readPage } from "../support/scene.js";
import { serveDuring } from "../support/serve.js";
import { until } from "../support/wait.js";

const slowly = { timeout: 60_000, interval: 1000 };

describe("steering", { concurrency: true }, () => {
  it("the demo learns its own swarm before that ends, and still lets a reader in", async (t) => {
    const server = await serveDuring(t);
    const api = await adminApi(server);
    await api("swarm", { subject: "start" });
    const held = async () => {
      const { kinds } = await api("kinds");
      const names = kinds.filter(({ policy }) => policy !== "pass").map(({ name }) => name);
      return names.includes("Supposed browsers that fail the check") && names.length === 2;
    };
    await until("scrapers and scanners to be held off", held, slowly);
    const { alarms, demo } = await api("status");
    assert.ok(alarms.length >= 2 && demo.seconds_left > 0);
    assert.equal((await readPage(server.url, "/", newBrowserClient())).status, 200);
    await api("swarm", { subject: "stop" });
    assert.equal((await api("status")).demo.seconds_left, 0);
  });

  it("no swarm is sent to anything but the demo", async (t) => {
    const refuses = async (server) => {
      const api = await adminApi(server);
      assert.equal((await api("status")).demo, undefined);
      assert.match((await api("swarm", { subject: "start" })).error, /only the demo site/);
    };
    await inScene({}, ({ server }) => refuses(server));
    await inScene({}, async ({ site }) => {
      await refuses(await startDaemon(t, `listen = 127.0.0.1:${site.port}`));
    });
  });

  it("a denied agent is refused, also with the daemon gone, until that is undone", async (t) => {
    const rig = await startDaemon(t);
    const bot = { headers: curlHeaders("Mozilla/5.0 (compatible; TideBot/2)") };
    await rig.command("deny", "agent:tidebot");
    await rig.answers(newAddress(), 403, bot);
    await rig.answers(newAddress(), 200);
    const id = (await rig.get(newAddress(), bot)).headers["portreeve-id"];
    assert.match((await rig.run("explain", id)).stdout, /denied its kind of visitor/);
    const explained = async () => (await rig.run("explain", id)).stdout;
    await until(
      "the order's name",
      async () => /order to deny agent:tidebot/.test(await explained()),
      slowly,
    );
    assert.match((await rig.run("deny", "--list")).stdout, /deny +agent:tidebot/);
    await rig.daemon.stop();
    await rig.command("deny", "--undo", "agent:TideBot");
    await rig.answers(newAddress(), 200, bot);
  });

  it("a denied browser gets in by the check, on the operator's own page", () => {
    const page =
      "<!doctype html><head>{{head}}</head><h2>Ahoy from {{name}}, {{contact}}</h2>{{main}}{{id}}";
    const config = `operator_name = "Nets & Ropes"\ncontact = "help@example.org"
      page_template = "${temporaryFile("page.html", page)}"`;
    return inScene({ config }, async ({ server, site, url }) => {
      await server.command("deny", "agent:Chrome/");
      const checked = async () =>
        (await request(`${url}/write`, newBrowserClient())).status === 403;
      await until("the check", checked, { interval: 100 });
      const first = await readPage(url, "/articles/7", newBrowserClient());
      assert.match(first.text, /Ahoy from Nets &amp; Ropes, .*help@example\.org/);
      assert.ok(site.requests.some((seen) => seen.url === "/articles/7"));
    });
  });
});
