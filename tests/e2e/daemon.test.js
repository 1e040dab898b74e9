import assert from "node:assert/strict";
import {
  chmodSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { describe, test } from "node:test";
import { request } from "../support/client.js";
import { startDaemon } from "../support/daemon.js";
import { query } from "../support/faults.js";
import { removeFolderInUse, temporaryFolder } from "../support/files.js";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { reply, startOrigin } from "../support/origin.js";
import { operate } from "../support/patrol.js";
import { assertRefused, startPortreeve } from "../support/portreeve.js";
import { output, run } from "../support/processes.js";
import { oneRequestEach, startSwarm } from "../support/swarm.js";
import { sleep, until } from "../support/wait.js";

function openFolder() {
  const folder = temporaryFolder();
  chmodSync(folder, 0o777);
  return folder;
}

const assertGivesUp = async (program, cause) => assertRefused(await program.exited, cause);

const lines = (path) =>
  existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];

/** The daemon's own user may do this to it; root may lack the right. */
async function limitFileSize(pid, limit) {
  const { uid, gid } = /Uid:\s(?<uid>\d+)[^]*Gid:\s(?<gid>\d+)/.exec(
    readFileSync(`/proc/${pid}/status`),
  ).groups;
  await output("prlimit", [`--pid=${pid}`, `--fsize=${limit}:`], {
    uid: Number(uid),
    gid: Number(gid),
  });
}

describe("the daemon", { concurrency: true }, () => {
  test("keeps its state private, gives up root, and writes nothing while idle", async (t) => {
    const rig = await startDaemon(t);
    const { mode, uid } = statSync(rig.state);
    assert.deepEqual([mode & 0o777, statSync(rig.link).mode & 0o777], [0o700, 0o751]);
    assert.notEqual(uid, 0);
    if (process.getuid() === 0) {
      const { stdout } = await run("id", ["-nu", String(uid)]);
      assert.doesNotMatch(stdout, /nobody/);
    }
    assert.match(
      readFileSync(`/proc/${rig.daemon.pid}/status`, "utf8"),
      RegExp(`Uid:(\\s${uid}){4}`),
    );
    const written = () =>
      ["filter.db", "filter.db-wal"].map((name) => statSync(join(rig.state, name)).mtimeMs);
    const before = written();
    await sleep(4500);
    assert.deepEqual(written(), before);
    assert.equal((await rig.daemon.stop()).status, 0);
  });

  test("refuses what is taken, open to all, damaged or newer, and harms none of it", async (t) => {
    const rig = await startDaemon(t);
    const { admin } = await rig.command("status");
    const elsewhere = ["--state", join(rig.folder, "other")];
    await assertGivesUp(rig.launch(), /already locked/);
    await assertGivesUp(rig.launch(...elsewhere), /another daemon uses the link folder/);
    await assertGivesUp(rig.launch(...elsewhere, "--admin", new URL(admin).host), /--admin/);
    await assertGivesUp(
      rig.launch("--state", join(rig.folder, "nginx.conf/state")),
      /state folder/,
    );
    const shared = openFolder();
    writeFileSync(join(shared, "theirs"), "");
    await assertGivesUp(rig.launch("--state", shared), /every user can write/);
    assert.equal(statSync(shared).mode & 0o777, 0o777);

    await rig.daemon.stop();
    const store = join(rig.state, "filter.db");
    const newer = readFileSync(store);
    newer.writeUInt32BE(99, 60);
    for (const [bytes, cause] of [
      [newer, /schema version 99/],
      [Buffer.alloc(8192, "text"), /its -wal file away/],
    ]) {
      writeFileSync(store, bytes);
      await assertGivesUp(rig.launch(), cause);
      assert.ok(readFileSync(store).equals(bytes));
    }
  });

  test("reloads its config on SIGHUP, and keeps the old one if the new is broken", async (t) => {
    const rig = await startDaemon(t);
    const from = newAddress();
    rig.configure(`deny = {"${from}"}`);
    process.kill(rig.daemon.pid, "SIGHUP");
    await rig.answers(from, 403);
    rig.configure("deny = {");
    process.kill(rig.daemon.pid, "SIGHUP");
    assert.equal((await rig.warns("config")).networks.denied, 1);
  });

  test("is not ended by a SIGHUP that comes while it starts", async () => {
    const pipe = join(temporaryFolder(), "portreeve.conf");
    await output("mkfifo", [pipe]);
    const daemon = startPortreeve(["daemon", "--config", pipe]);
    const config = await open(pipe, "w");
    process.kill(daemon.pid, "SIGHUP");
    await config.writeFile("unknown = 1");
    await config.close();
    await assertGivesUp(daemon, /unknown/);
  });

  test("makes removed folders again, or says that it cannot", async (t) => {
    const rig = await startDaemon(t);
    const { admin, token } = await rig.command("dashboard");
    const from = newAddress();
    await rig.command("deny", from);
    await rig.answers(from, 403);
    const parent = join(rig.folder, "run");
    process.kill(rig.daemon.pid, "SIGSTOP");
    removeFolderInUse(parent);
    writeFileSync(parent, "in the way");
    process.kill(rig.daemon.pid, "SIGCONT");
    const health = (status) =>
      until(`health ${status}`, async () => (await request(`${admin}/healthz`)).status === status);
    await health(503);
    const { text } = await request(`${admin}/api/status`, {
      headers: { Authorization: `Bearer ${token}` },
    });
    assert.match(text, /store was removed.*link to nginx was removed/);
    assert.equal((await rig.get(from)).status, 403);

    rmSync(parent);
    await health(200);
    await rig.get(newAddress());
    await rig.command("allow", from);
    await rig.answers(from, 200);
    await rig.daemon.stop("SIGKILL");
    await rig.start();
    assert.equal((await rig.command("dashboard")).token, token);
    assert.equal((await rig.command("allow", "--list")).actions.length, 2);
  });

  test("lives through a disk that takes no writes, and recovers", async (t) => {
    const rig = await startDaemon(t);
    const from = newAddress();
    await limitFileSize(rig.daemon.pid, 0);
    await rig.get(from);
    await rig.command("deny", from);
    await rig.warns("store");
    assert.equal((await rig.warns("model")).healthy, false);
    await limitFileSize(rig.daemon.pid, "unlimited");
    await rig.shows("no warning", ({ warnings }) => warnings.length === 0);
    await rig.answers(from, 403);
  });

  test("logs decisions without query values, and reopens the log", async (t) => {
    const log = join(openFolder(), "decisions.jsonl");
    const rig = await startDaemon(t, `decision_log = "${log}"`);
    renameSync(log, `${log}.1`);
    process.kill(rig.daemon.pid, "SIGHUP");
    const from = newAddress();
    await rig.get(from, {
      path: "/?key=hunter2",
      headers: { ...curlHeaders(), Cookie: "a=hunter2" },
    });
    const { address, site, policy } = JSON.parse(await until("a line", () => lines(log)[0]));
    assert.deepEqual([address, site, policy], [from, "a.test", "pass"]);
    await rig.daemon.stop();
    for (const path of [log, join(rig.state, "filter.db")]) {
      assert.ok(!readFileSync(path).includes("hunter2"));
    }
  });

  test("delivers after a restart what a receiver could not take before", async (t) => {
    let status = 503;
    const hook = await startOrigin((_, response) => reply(response, status, "text/plain", ""));
    const site = temporaryFolder({ "index.php": "" });
    const rig = await startDaemon(
      t,
      `notify_webhook = "${hook.url}"\ncomponent a { path = "${site}" }`,
    );
    await operate(rig.state).baselines();
    writeFileSync(join(site, "shell.php"), "");
    await operate(rig.state).probe("a");
    for (const signal of ["SIGKILL", "SIGTERM"]) {
      const tries = hook.requests.length;
      await until("another try", () => hook.requests.length > tries);
      await rig.daemon.stop(signal);
      await rig.start();
    }
    status = 204;
    const store = join(rig.state, "filter.db");
    await until("the delivery", async () => (await query(store, "SELECT * FROM backlog")) === "");
    const messages = new Set(hook.requests.map(({ body }) => String(body)));
    assert.deepEqual(
      [...messages].map((each) => JSON.parse(each).event),
      ["finding"],
    );
  });

  test("saves what it learnt again after a crash, without waiting for traffic", async (t) => {
    const rig = await startDaemon(t);
    const store = join(rig.state, "filter.db");
    const saved = "SELECT value FROM facts WHERE name = 'last_saved_outcome'";
    await rig.get(newAddress());
    await until("the visit", async () => await query(store, "SELECT id FROM outcomes"));
    await rig.daemon.stop();
    await query(store, "DELETE FROM snapshot; UPDATE facts SET value = 0 WHERE name GLOB 'last_*'");
    await rig.start();
    await until("a snapshot", async () => (await query(store, saved)) === "1");
  });

  test("notifies of abuse once, knows it after kill -9, and relearns for another learner", async (t) => {
    const hook = await startOrigin((_, response) =>
      reply(response, hook.requests.length > 1 ? 204 : 500, "text/plain", ""),
    );
    const told = join(openFolder(), "told");
    const config = `notify_webhook = "${hook.url}/secret"\nnotify_command = {tee, -a, "${told}"}\n`;
    const rig = await startDaemon(t, config);
    const swarm = startSwarm(oneRequestEach((index) => `${rig.url}/?page=${index}`));
    t.after(() => swarm.stop());
    await until("the webhook to be tried again", () => hook.requests.length === 2);
    await swarm.stop();
    const message = JSON.parse(hook.requests[1].body);
    assert.deepEqual([message.event, message.sites], ["abuse_started", ["a.test"]]);
    assert.match(rig.daemon.stderr, /a notification failed/);
    assert.doesNotMatch(rig.daemon.stderr, /secret/);

    await sleep(5000);
    await rig.daemon.stop("SIGKILL");
    await rig.start();
    assert.equal((await rig.command("status")).alarms[0].site, "a.test");
    assert.doesNotMatch(rig.daemon.stderr, /learning again/);
    await rig.daemon.stop();
    rig.configure(`${config}learner = cmabfas`);
    await rig.start();
    assert.match(rig.daemon.stderr, /learning again/);
    assert.deepEqual(lines(told).map(JSON.parse), [message]);
  });
});
