// The site outlives the filter's troubles.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, it } from "node:test";
import {
  assertServed,
  daemonOf,
  mastersOf,
  newTool,
  query,
  statusOf,
  statusWhen,
  warningOf,
  workersOf,
} from "../support/faults.js";
import { linkFile, removeFolderInUse, temporaryFolder } from "../support/files.js";
import { linesOf, operate } from "../support/patrol.js";
import { isAlive, start } from "../support/processes.js";
import { getBlocked, heldOff, inScene, repeat, startScene } from "../support/scene.js";
import { sleep, until } from "../support/wait.js";

/** Longer than a worker takes to notice a new model. */
const MODEL_POLL_MS = 700;

async function whileDaemonHangs(scene, body) {
  const daemon = daemonOf(scene);
  process.kill(daemon, "SIGSTOP");
  // After 30 s, which a busy machine may take, `serve` has replaced it.
  await body().finally(() => isAlive(daemon) && process.kill(daemon, "SIGCONT"));
}

function corruptions(model) {
  const flipped = Buffer.from(model);
  flipped[model.length >> 1] ^= 1;
  return {
    "one bit flipped": flipped,
    "cut short": model.subarray(0, model.length >> 1),
    "zeros after its start": Buffer.concat([
      model.subarray(0, 64),
      Buffer.alloc(model.length - 64),
    ]),
    empty: "",
    noise: randomBytes(model.length),
  };
}

describe("outages", { concurrency: true }, () => {
  it("after kill -9 of the daemon the site is served, and learning resumes by itself", () =>
    inScene({}, async (scene) => {
      const daemon = daemonOf(scene);
      process.kill(daemon, "SIGKILL");
      await repeat(20, () => assertServed(scene));
      await heldOff(scene.scrape());
      assert.ok(!isAlive(daemon));
      assert.match(await warningOf(scene, "restart"), /crashed or was killed/);
    }));

  it("a killed worker is replaced, forgets no scanner, and shows in status", async (t) => {
    const scene = await startScene({ args: ["--workers", "1"] });
    t.after(() => scene.server.stop());
    const scanner = newTool();
    await getBlocked(scene.url, scanner);
    process.kill(workersOf(scene)[0], "SIGKILL");
    await warningOf(scene, "lost_workers");
    await assertServed(scene);
    assert.equal((await scene.get("/articles/1", scanner)).policy, "block");
    scene.site.stop();
  });

  it("a model that is cut short is published again", () =>
    inScene({}, async (scene) => {
      const path = linkFile(join(scene.server.state, "link"), "model");
      await until("the cut to be noticed", async () => {
        truncateSync(path, 10);
        await assertServed(scene);
        await sleep(1200);
        return scene.server.stderr.includes("changed or removed the model");
      });
      await warningOf(scene, "model_changed");
      await until("a whole model", () => readFileSync(path).length > 10);
    }));

  // The log of a store that is being read cannot be emptied. Lengthening it saves hours of traffic.
  for (const [use, begin, grow] of [
    ["writes", "BEGIN IMMEDIATE", () => {}],
    ["reads", "BEGIN", (store) => truncateSync(`${store}-wal`, 200 << 20)],
  ]) {
    it(`a program that ${use} the store without end holds up no command and loses no visit`, () =>
      inScene({}, async (scene) => {
        const store = join(scene.server.state, "filter.db");
        const holder = spawn("sqlite3", ["-cmd", ".timeout 5000", store]);
        holder.stdin.write(`${begin}; SELECT count(*) FROM facts;\n`);
        await once(holder.stdout, "data");
        grow(store);
        await assertServed(scene);
        const warning = await warningOf(scene, "store").finally(() => holder.stdin.end());
        assert.match(warning, /keeps the store locked/);
        await statusWhen(scene, "health", ({ healthy }) => healthy);
        const stored = () => query(store, "SELECT count(*) FROM outcomes");
        await until("the visit to be stored", async () => (await stored()) === "1");
      }));
  }

  for (const [place, mode] of [
    ["an open folder", 0o777],
    ["a folder that is closed to the daemon", 0o700],
  ]) {
    it(`a state folder removed from ${place} comes back with its orders and incidents`, () => {
      const [parent, files] = [temporaryFolder(), temporaryFolder({ "index.php": "version 1" })];
      chmodSync(parent, mode);
      const state = join(parent, "state");
      const told = join(temporaryFolder(), "told");
      chmodSync(dirname(told), 0o777);
      const config = `component site { path = "${files}" }
        notify_command = {sh, -c, 'echo "$PORTREEVE_TEXT" >> "$0"', "${told}"}`;
      return inScene({ state, config }, async (scene) => {
        const [before, after, patrol] = [newTool(), newTool(), operate(state)];
        await scene.server.command("deny", before.from);
        await patrol.baselines();
        writeFileSync(join(files, "shell.php"), "");
        assert.equal((await patrol.probe("site")).state, "finding");
        const [master] = mastersOf(scene);
        const visitors = scene.swarm(() => scene.get("/robots.txt", newTool()), { rate: 20 });
        removeFolderInUse(state);
        await until("the old nginx to end", () => !isAlive(master));
        assert.match(await warningOf(scene, "removal"), /written again.*blocks.*baseline/);
        await statusWhen(scene, "evidence", (status) => status.healthy && status.last_evidence);
        await scene.server.command("deny", after.from);
        await until("the new order", async () => (await scene.get("/", after)).status === 403);
        assert.equal((await scene.get("/", before)).status, 403);
        assert.equal(await query(join(state, "patrol.db"), "SELECT count(*) FROM incidents"), "1");
        await patrol.probe("site");
        await until("word of the baselines", () => /baseline/.test(linesOf(told).join()));
        await visitors.stop();
        assert.deepEqual(
          visitors.outcomes.filter(({ status }) => status === 0 || status >= 500),
          [],
        );
      });
    });
  }

  it("a stream that never ends does not keep an old worker for ever", () => {
    const routes = {
      "/stream": (_, response) => {
        const timer = setInterval(() => response.write("tick\n"), 200);
        response.on("close", () => clearInterval(timer));
      },
    };
    return inScene({ routes, config: "upstream_timeout = 3" }, async (scene) => {
      const reader = start("curl", ["-sNf", "--retry", "9", `${scene.url}/stream`]);
      await until("the stream", () => reader.stdout.includes("tick"));
      const old = workersOf(scene);
      process.kill(scene.server.pid, "SIGHUP");
      await until("the old workers to end", () => !old.some(isAlive));
      await until("an answer", async () => (await scene.get("/", newTool())).status < 500);
    });
  });

  it("no request waits for a hung daemon, a scanner is still stopped, and status says so", () =>
    inScene({}, async (scene) => {
      await whileDaemonHangs(scene, async () => {
        const visitors = scene.swarm(() => scene.get("/api/berths", newTool()));
        // Long enough for the workers' evidence to fill the daemon's socket several times over.
        const [{ error }] = await Promise.all([statusOf(scene), sleep(8000)]);
        await visitors.stop();
        assert.match(error, /stopped or stuck/);
        assert.deepEqual(
          visitors.outcomes.filter(({ status }) => status !== 200),
          [],
        );
        await getBlocked(scene.url);
      });
      await statusWhen(scene, "new evidence", ({ counters }) => counters.reports > 0);
    }));

  it("a corrupt model file is rejected, and the last good one stays in use", () =>
    inScene({}, async (scene) => {
      const swarm = await heldOff(scene.scrape());
      await whileDaemonHangs(scene, async () => {
        await sleep(MODEL_POLL_MS);
        const path = linkFile(join(scene.server.state, "link"), "model");
        const [workers, started] = [workersOf(scene), Date.now()];
        for (const bytes of Object.values(corruptions(readFileSync(path)))) {
          writeFileSync(path, bytes);
          await sleep(MODEL_POLL_MS);
          await assertServed(scene);
        }
        assert.ok(swarm.shareAdmitted(started) <= 0.05);
        assert.deepEqual(workersOf(scene), workers);
      });
    }));

  it("a hundred reloads leave no old worker behind, and forget no scanner", () =>
    inScene({ args: ["--workers", "2"], config: "learn = false" }, async (scene) => {
      const seen = new Set();
      const awaitNewWorkers = async () => {
        const fresh = () => workersOf(scene).filter((pid) => !seen.has(pid));
        await until("new workers", () => fresh().length === 2);
        fresh().forEach((pid) => seen.add(pid));
      };
      await awaitNewWorkers();
      const [master] = mastersOf(scene);
      // A first block lasts a minute, which all the reloads may outlast on a busy machine.
      await repeat(10, async () => {
        const scanner = newTool();
        await getBlocked(scene.url, scanner);
        await repeat(10, () => {
          process.kill(master, "SIGHUP");
          return awaitNewWorkers();
        });
        assert.equal((await scene.get("/articles/1", scanner)).policy, "block");
      });
      await until("the old workers to end", () => workersOf(scene).length === 2);
      assert.equal((await statusOf(scene)).counters.lost_workers, 0);
      await assertServed(scene);
    }));
});
