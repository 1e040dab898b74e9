// Each fault that `portreeve serve` must live through, apart from the kills of the daemon.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { request } from "../../tests/support/client.js";
import {
  daemonOf,
  fakeClock,
  mastersOf,
  newTool,
  query,
  statusOf,
  statusWhen,
  warningOf,
  workersOf,
} from "../../tests/support/faults.js";
import {
  linkFile,
  removeFolderInUse,
  temporaryFile,
  temporaryFolder,
} from "../../tests/support/files.js";
import { newAddress } from "../../tests/support/network.js";
import { operate } from "../../tests/support/patrol.js";
import { portreeve, startServe } from "../../tests/support/portreeve.js";
import { isAlive, output } from "../../tests/support/processes.js";
import { getBlocked, heldOff, repeat } from "../../tests/support/scene.js";
import { sleep, until } from "../../tests/support/wait.js";
import { timed, underLoad } from "./load.js";

const TWO_WORKERS = ["--workers", "2"];
const WORKER_KILLS = 20;
const DISK_BYTES = 32 << 20;
const FLOOD = { clients: 200_000, pipelined: 1000, scanners: 20 };

const said = async (scene, name) => `status: ${await warningOf(scene, name)}`;
const health = (scene) => statusWhen(scene, "health", ({ healthy }) => healthy);
const isBlocked = async (scene, client) =>
  (await scene.get("/articles/1", client)).policy === "block";

async function assertDenies(scene, client) {
  await until("the order to hold", async () => (await scene.get("/", client)).status === 403);
}

/** Of requests that nginx answers itself, in milliseconds. */
async function medianLatency(scene) {
  const times = await repeat(500, async () => {
    const began = performance.now();
    await scene.get("/.portreeve/seen", newTool());
    return performance.now() - began;
  });
  return times.sort((a, b) => a - b)[times.length / 2].toFixed(2);
}

const hang = () =>
  underLoad({}, async (scene) => {
    const [daemon, before] = [daemonOf(scene), await medianLatency(scene)];
    let during, status;
    const took = await timed(async () => {
      process.kill(daemon, "SIGSTOP");
      status = await statusOf(scene);
      assert.match(status.error, /stopped or stuck/);
      during = await medianLatency(scene);
      await warningOf(scene, "restart", 90_000);
    });
    assert.ok(!isAlive(daemon));
    return [
      `status: ${status.error}`,
      `median latency ${before} ms before and ${during} ms meanwhile; replaced after ${took}`,
      await said(scene, "restart"),
    ];
  });

const worker = () =>
  underLoad({ args: TWO_WORKERS, cuts: WORKER_KILLS }, async (scene) => {
    const scanner = newTool();
    await getBlocked(scene.url, scanner);
    await repeat(WORKER_KILLS, async (index) => {
      await sleep(Math.random() * 1000);
      process.kill(workersOf(scene)[index % 2], "SIGKILL");
      await statusWhen(scene, "the count", ({ counters }) => counters.lost_workers === index + 1);
    });
    assert.ok(await isBlocked(scene, scanner));
    return [
      `${WORKER_KILLS} workers killed, replaced and counted`,
      await said(scene, "lost_workers"),
    ];
  });

const reloads = (flags) =>
  underLoad({ args: TWO_WORKERS }, async (scene) => {
    const files = () => readdirSync(`/proc/${scene.server.pid}/fd`).length;
    const before = files();
    await repeat(flags.reloads, async (index) => {
      process.kill(scene.server.pid, "SIGHUP");
      await until("the reload", () => scene.server.stderr.split("reloaded").length > index + 1);
    });
    await sleep(1000);
    await until("the old workers to end", () => workersOf(scene).length === 2);
    assert.ok(files() <= before + 1, "the supervisor leaks descriptors");
    assert.equal((await statusOf(scene)).counters.lost_workers, 0);
    assert.deepEqual(
      scene.server.stderr.split("\n").filter((line) => line && !/reloaded|abuse/i.test(line)),
      [],
    );
    return [`${flags.reloads} reloads of nginx and the daemon left no old worker`];
  });

/** Takes what room there is, and any that comes free, until the result is called. */
function keepFull(disk) {
  let fillers = 0;
  const fill = () => {
    const path = join(disk, `filler${fillers}`);
    assert.throws(() => writeFileSync(path, Buffer.alloc(DISK_BYTES)), { code: "ENOSPC" });
    fillers += statSync(path).size > 0 ? 1 : 0;
  };
  const timer = setInterval(fill, 1000).unref();
  fill();
  return () => {
    clearInterval(timer);
    readdirSync(disk)
      .filter((name) => name.startsWith("filler"))
      .forEach((name) => rmSync(join(disk, name)));
  };
}

async function startOnFullDisk(disk, { state, config }, denied) {
  const free = keepFull(disk);
  const server = await startServe({ state, config });
  try {
    const scene = { server, get: (path, client) => request(server.url + path, client) };
    assert.equal((await scene.get("/", newTool())).status, 200);
    await assertDenies(scene, denied);
    await warningOf(scene, "model");
    free();
    await health(scene);
    await operate(state).statusWhen("the patrol", ({ running }) => running);
    assert.equal((await operate(state).probe("site")).state, "clean");
  } finally {
    await server.stop();
  }
  return "`serve` started on the full disk, with its orders; the patrol went on once there was room";
}

async function fullDisk() {
  const folder = temporaryFolder();
  await output("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES},mode=755`, "soak", folder]);
  process.prependListener("exit", () => spawnSync("umount", ["--lazy", folder]));
  const [state, before, after] = [join(folder, "state"), newTool(), newTool()];
  const config = `component site { path = "${temporaryFolder({ "index.html": "" })}" }`;
  const results = await underLoad({ state, config }, async (scene) => {
    await operate(state).baselines();
    await scene.server.command("deny", before.from);
    await assertDenies(scene, before);
    const free = keepFull(folder);
    const warnings = [await said(scene, "store"), await said(scene, "model")];
    await until("an order to be refused", async () => {
      const { status, stderr } = await portreeve(["deny", newAddress(), "--state", state]);
      return status === 1 && /disk/.test(stderr);
    });
    process.kill(daemonOf(scene), "SIGKILL");
    await warningOf(scene, "restart");
    await assertDenies(scene, before);
    free();
    const took = await timed(() => health(scene));
    await scene.server.command("deny", after.from);
    await assertDenies(scene, after);
    assert.equal(await query(join(state, "filter.db"), "PRAGMA integrity_check"), "ok");
    return [
      ...warnings,
      `a daemon killed meanwhile came back; healthy ${took} after there was room`,
    ];
  });
  return [...results, await startOnFullDisk(folder, { state, config }, after)];
}

const removal = () =>
  underLoad({}, async (scene) => {
    const [denied, [master]] = [newTool(), mastersOf(scene)];
    await scene.server.command("deny", denied.from);
    removeFolderInUse(scene.server.state);
    const took = await timed(async () => {
      await until("the old nginx to end", () => !isAlive(master));
      await statusWhen(scene, "evidence", (status) => status.healthy && status.last_evidence);
    });
    await assertDenies(scene, denied);
    assert.ok((await statusOf(scene)).alarm_count > 0);
    return [await said(scene, "removal"), `whole again after ${took}, with its order and alarm`];
  });

const model = () =>
  underLoad({}, async (scene) => {
    const path = linkFile(join(scene.server.state, "link"), "model");
    const times = await repeat(10, async (index) => {
      await sleep(Math.random() * 4000);
      const size = Math.floor((statSync(path).size * index) / 10);
      truncateSync(path, size);
      return timed(() => until("a whole model", () => statSync(path).size > size));
    });
    return [
      await said(scene, "model_changed"),
      `cut 10 times; whole again within ${times.sort().at(-1)}`,
    ];
  });

function clock() {
  const { env, config, set } = fakeClock();
  return underLoad({ env, config }, async (scene, swarm) => {
    const offsets = [3600, -3600, 400 * 86400, 0];
    for (const offset of offsets) {
      const scanner = newTool();
      await getBlocked(scene.url, scanner);
      set(offset);
      await sleep(6000);
      await heldOff(swarm);
      assert.ok(await isBlocked(scene, scanner));
    }
    return [await said(scene, "clock"), `set off by ${offsets.join(", ")} s in turn; blocks held`];
  });
}

/** Each client leaves a visit and, by asking for what is missing, a conduct. */
async function flood(scene) {
  const client = (index) =>
    `GET /missing/${index} HTTP/1.1\r\nHost: flood\r\nUser-Agent: Flood${index}\r\n` +
    `X-Forwarded-For: ${newAddress()}\r\nX-${index % 5000}: 1\r\n\r\n`;
  for (let sent = 0; sent < FLOOD.clients; sent += FLOOD.pipelined) {
    const socket = connect(scene.server.port, "127.0.0.1");
    const requests = Array.from({ length: FLOOD.pipelined }, (_, index) => client(sent + index));
    socket.write(`${requests.join("")}GET /robots.txt HTTP/1.0\r\n\r\n`);
    const answers = Buffer.concat(await socket.toArray()).toString();
    assert.equal(answers.split("HTTP/1.1 404").length - 1, FLOOD.pipelined);
  }
}

/** It observes the flood only, so that all of it reaches the tables that a refusal would spare. */
function tables() {
  const location = "location /missing/ { portreeve observe; return 404; }";
  const config = `memory = 4m\ninclude_server = "${temporaryFile("missing.conf", location)}"`;
  return underLoad({ config, args: ["--trust-proxy", "127.0.0.1"] }, async (scene) => {
    const scanners = Array.from({ length: FLOOD.scanners }, newTool);
    await repeat(scanners.length, (index) => getBlocked(scene.url, scanners[index]));
    const took = await timed(() => flood(scene));
    const blocked = await repeat(scanners.length, (index) => isBlocked(scene, scanners[index]));
    assert.ok(blocked.every(Boolean), `${blocked.filter(Boolean).length} are still blocked`);
    return [
      `${FLOOD.clients} clients through 4 MB of tables in ${took}; all ${scanners.length} scanners stayed blocked`,
    ];
  });
}

export const faults = { hang, worker, reloads, disk: fullDisk, removal, model, clock, tables };
