// The site outlives the filter's troubles.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { descendants, isAlive } from "../support/processes.js";
import { getBlocked, heldOff, inScene, repeat } from "../support/scene.js";
import { sleep, until } from "../support/wait.js";

/** Longer than a worker takes to notice a new model. */
const MODEL_POLL_MS = 700;

const processes = ({ server }, pattern) =>
  descendants(server.pid)
    .filter(({ title }) => pattern.test(title))
    .map(({ pid }) => pid);
const daemonOf = (scene) => processes(scene, /^(?!nginx)/)[0];
const workersOf = (scene) => processes(scene, /^nginx: worker/);

const newTool = () => ({ from: newAddress(), headers: curlHeaders() });

async function assertServed(scene, client = newTool()) {
  assert.equal((await scene.get("/api/berths", client)).status, 200);
}

async function whileDaemonHangs(scene, body) {
  const daemon = daemonOf(scene);
  process.kill(daemon, "SIGSTOP");
  await body().finally(() => process.kill(daemon, "SIGCONT"));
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
    }));

  it("no request waits for a hung daemon, and a scanner is still stopped", () =>
    inScene({}, (scene) =>
      whileDaemonHangs(scene, async () => {
        // Long enough for the workers' evidence to fill the daemon's socket several times over.
        const visitors = scene.swarm(() => scene.get("/api/berths", newTool()));
        await sleep(8000);
        await visitors.stop();
        assert.deepEqual(
          visitors.outcomes.filter(({ status }) => status !== 200),
          [],
        );
        await getBlocked(scene.url);
      }),
    ));

  it("a corrupt model file is rejected, and the last good one stays in use", () =>
    inScene({}, async (scene) => {
      const swarm = await heldOff(scene.scrape());
      await whileDaemonHangs(scene, async () => {
        await sleep(MODEL_POLL_MS);
        const path = join(scene.server.state, "link/model");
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
    inScene({ args: ["--workers", "2"] }, async (scene) => {
      const scanner = newTool();
      await getBlocked(scene.url, scanner);
      const [master] = processes(scene, /^nginx: master/);
      const seen = new Set(workersOf(scene));
      await repeat(100, async () => {
        process.kill(master, "SIGHUP");
        const fresh = () => workersOf(scene).filter((pid) => !seen.has(pid));
        await until("new workers", () => fresh().length === 2);
        fresh().forEach((pid) => seen.add(pid));
      });
      await until("the old workers to end", () => workersOf(scene).length === 2);
      await assertServed(scene);
      assert.equal((await scene.get("/articles/1", scanner)).policy, "block");
    }));
});
