import assert from "node:assert/strict";
import { connect } from "node:net";
import { test } from "node:test";
import { adminApi } from "../support/admin.js";
import { request } from "../support/client.js";
import { startDaemon } from "../support/daemon.js";
import { temporaryFile } from "../support/files.js";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { operate, script, siteFolders } from "../support/patrol.js";
import { output } from "../support/processes.js";
import { until } from "../support/wait.js";

test("the admin listener", async (t) => {
  const rig = await startDaemon(
    t,
    `patrol_tick = 1h patrol_budget = 3 policy my-waf.2 {}
    command scan { run = ${script("echo CRITICAL; exit 2")} }
    component sites { path = "${siteFolders(3)}/*" files = false commands = scan }`,
  );
  const { admin, token, link } = await rig.command("dashboard");
  const bearer = { Authorization: `Bearer ${token}` };
  const statusOf = async (path, headers, options) =>
    (await request(admin + path, { headers, ...options })).status;
  const api = await adminApi(rig);
  const open = () =>
    connect(new URL(admin).port, "127.0.0.1")
      .on("error", () => {})
      .resume();

  await t.test("asks for the token everywhere but at health and metrics", async () => {
    assert.deepEqual([await statusOf("/healthz"), await statusOf("/metrics")], [200, 200]);
    for (const path of ["/", "/absent", "/api/status", `/api/status?token=${token}`, "/?token=0"]) {
      assert.equal(await statusOf(path), 401, path);
      assert.equal(await statusOf(path, { Authorization: `Bearer ${token.slice(1)}` }), 401, path);
    }
    assert.equal(await statusOf("/api/deny", {}, { method: "POST", body: "{}" }), 401);
  });

  await t.test("gives a cookie that opens files but no data", async () => {
    const { headers } = await request(link);
    const Cookie = `other=1; ${headers["set-cookie"][0].split(";")[0]}`;
    assert.ok(!Cookie.includes(token));
    assert.match(headers["content-security-policy"], /default-src 'self'/);
    assert.equal(await statusOf("/absent", { Cookie }), 404);
    assert.equal(await statusOf("/api/status", { Cookie }), 401);
  });

  await t.test("refuses other sites and other names", async () => {
    assert.equal(await statusOf("/api/status", { ...bearer, Origin: admin }), 200);
    assert.equal(await statusOf("/api/status", { ...bearer, Origin: rig.url }), 403);
    assert.equal(await statusOf("/api/status", { ...bearer, "Sec-Fetch-Site": "same-site" }), 403);
    assert.equal(await statusOf("/metrics", { Host: "localhost:1" }), 200);
    assert.equal(await statusOf("/metrics", { Host: "localhost.rebound.test" }), 403);
  });

  await t.test("takes the same orders as the commands", async () => {
    const from = newAddress();
    assert.match(
      (await api("deny", { subject: from, for: "1h" })).text,
      /is denied on every site until 2/,
    );
    await rig.answers(from, 403);
    assert.equal((await rig.command("deny", "--list")).actions[0].actor, "admin");
    assert.match((await api("deny", { subject: from, sight: "a.test" })).error, /sight/);
    assert.match((await api("deny", { subject: "\u001b" })).error, /no address/);
    assert.equal(await statusOf(`/api/undo?subject=${from}`, bearer), 404);
    await api("undo", { subject: from });
    assert.deepEqual((await api("orders")).overrides, []);
  });

  await t.test("shows visits and traffic, but keeps visitors out of the metrics", async () => {
    const from = newAddress();
    await rig.get(from, { site: "b.test", headers: curlHeaders("Tide Reader/1") });
    const found = async (query) =>
      (await api(`visits?${query}`)).visits.map((visit) => visit.address);
    await until("the visit", async () => (await found("search=tide+reader")).length > 0, {
      interval: 250,
    });
    assert.deepEqual(await found(`search=${from}&site=b.test&policy=pass`), [from]);
    assert.deepEqual(await found(`search=${from}&site=a.test`), []);
    assert.equal((await api(`explain?subject=${from}`)).decision.policy, "pass");
    assert.deepEqual(
      (await api("sites")).sites.find(({ site }) => site === "b.test"),
      { site: "b.test", outcomes: 1, restricted: 0, unwanted: 0 },
    );

    const { times, counters } = await api("traffic?span=10m");
    const passed = counters["requests.pass"].reduce((sum, count) => sum + count);
    const { text } = await request(`${admin}/metrics`);
    assert.equal(times.length, 120);
    assert.ok(text.includes(`portreeve_requests_total{policy="pass"} ${passed}\n`));
    for (const line of text.trimEnd().split("\n")) {
      assert.match(
        line,
        /^(# (HELP|TYPE) portreeve_\w+ .+|portreeve_\w+(\{\w+="[\w.-]+"\})? \d+)$/,
      );
    }
  });

  await t.test("gives metrics that promtool accepts", async () => {
    const file = temporaryFile("metrics", (await request(`${admin}/metrics`)).text);
    await output("sh", ["-c", 'promtool check metrics <"$0"', file]);
  });

  await t.test("accepts no baseline for what only a command reports", async () => {
    const patrol = operate(rig.state);
    await patrol.command("probe", "--all");
    const { incidents, updates } = await api("patrol");
    assert.deepEqual(
      incidents.map(({ acceptable }) => acceptable),
      [false, false, false],
    );
    for (const body of [{ update: updates[0].id }, { subject: "site0.test" }]) {
      assert.match((await api("accept", body)).error, /no baseline to accept/);
    }
  });

  await t.test("shuts out the earlier token once there is a new one", async () => {
    const fresh = await rig.command("dashboard", "--new-token");
    await until("the refusal", async () => (await statusOf("/api/status", bearer)) === 401);
    assert.equal(await statusOf("/api/status", { Authorization: `Bearer ${fresh.token}` }), 200);
  });

  await t.test("caps headers, bodies, connections and their time", async () => {
    const refused = (answer) =>
      answer.then(
        (status) => status >= 400,
        () => true,
      );
    assert.ok(await refused(statusOf("/healthz", { Padding: "x".repeat(40_000) })));
    assert.ok(await refused(statusOf("/healthz", {}, { method: "POST", body: "x".repeat(5000) })));

    const endless = open();
    endless.write("POST /healthz HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
    endless.write("0".repeat(1 << 20));
    await until("an endless line to be cut off", () => endless.closed, { timeout: 8000 });

    const idle = Array.from({ length: 100 }, open);
    await until("the oldest to be closed", () => idle.filter((each) => each.closed).length >= 36, {
      timeout: 8000,
    });
    assert.equal(await statusOf("/healthz"), 200);

    const slow = open();
    const drip = setInterval(() => slow.write("G"), 200);
    await new Promise((resolve) => slow.on("close", resolve));
    clearInterval(drip);
  });
});
