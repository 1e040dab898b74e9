// The folder in which the daemon and an nginx of one's own meet.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, join } from "node:path";
import { describe, test } from "node:test";
import { startDaemon } from "../support/daemon.js";
import { linkFile, removeFolderInUse, temporaryFolder } from "../support/files.js";
import { newAddress } from "../support/network.js";
import { assertRefused } from "../support/portreeve.js";
import { warns } from "../support/status.js";
import { until } from "../support/wait.js";

const needsRoot = { skip: process.getuid() !== 0 && "needs root" };

const workersOf = ({ pid }) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);

async function reload({ nginx }) {
  const [old] = workersOf(nginx);
  process.kill(nginx.pid, "SIGHUP");
  await until("the reload", () => !existsSync(`/proc/${old}`));
}

/** An nginx that finds the link folder made already, and no daemon yet. */
async function startOnFolder(t, mode, owner = 0) {
  const rig = await startDaemon(t, "", undefined, { nginxFirst: true });
  removeFolderInUse(rig.link);
  mkdirSync(rig.link);
  chmodSync(rig.link, mode);
  chownSync(rig.link, owner, 0);
  await reload(rig);
  return rig;
}

/** An order reaches nginx, and evidence reaches the daemon. */
async function assertLinked(rig) {
  const from = newAddress();
  await rig.command("deny", from);
  await rig.answers(from, 403);
  await rig.shows("evidence", ({ requests }) => requests.block > 0);
}

describe("the link folder", { concurrency: true }, () => {
  test("is closed to other code that runs as the workers' user", needsRoot, async (t) => {
    const rig = await startDaemon(t, "", undefined, { nginxFirst: true });
    await until("nginx to miss the model", () => /cannot read the model/.test(rig.nginx.stderr));
    await rig.start();
    await assertLinked(rig);
    const [worker] = workersOf(rig.nginx);
    const [, uid, gid] = /Uid:\s(\d+)[^]*Gid:\s(\d+)/
      .exec(readFileSync(`/proc/${worker}/status`))
      .map(Number);
    const mayRead = (path) => spawnSync("test", ["-r", path], { uid, gid }).status === 0;
    assert.deepEqual(
      [join(rig.folder, "www"), rig.link, `/proc/${worker}/mem`, `/proc/${worker}/fd`].map(mayRead),
      [true, false, false, false],
    );
    const name = basename(linkFile(rig.link, ""));
    for (const text of [rig.nginx.stderr, rig.daemon.stderr, readFileSync("/proc/net/unix")]) {
      assert.ok(!text.includes(name));
    }
    assert.equal(statSync(rig.link).uid, statSync(rig.state).uid);
  });

  test("keeps its name if it is removed while the daemon is stopped", async (t) => {
    const rig = await startDaemon(t);
    await rig.daemon.stop();
    removeFolderInUse(rig.link);
    await rig.start();
    await assertLinked(rig);
  });

  test("is taken over from an nginx that made it again", needsRoot, async (t) => {
    const rig = await startDaemon(t);
    process.kill(rig.daemon.pid, "SIGSTOP");
    removeFolderInUse(rig.link);
    await reload(rig);
    process.kill(rig.daemon.pid, "SIGCONT");
    await assertLinked(rig);

    // The name that nginx gave it is now the one to keep.
    await rig.daemon.stop();
    removeFolderInUse(rig.link);
    await rig.start();
    await assertLinked(rig);
  });

  test("is made again if it is moved away", async (t) => {
    const rig = await startDaemon(t);
    renameSync(rig.link, `${rig.link}.old`);
    await assertLinked(rig);
  });

  test("is the daemon's, whoever made it before nginx started", needsRoot, async (t) => {
    for (const [mode, owner] of [[0o755], [0o700], [0o750, 4002]]) {
      const rig = await startOnFolder(t, mode, owner);
      await rig.start();
      await assertLinked(rig);
      assert.equal(statSync(rig.link).uid, statSync(rig.state).uid);
    }
  });

  test("is not taken from a running daemon by one of another user", needsRoot, async (t) => {
    const rig = await startDaemon(t);
    const second = rig.launch("--state", join(rig.folder, "other"), "--user", "nobody");
    assertRefused(await second.exited, /another daemon uses/);
    await assertLinked(rig);
  });

  test("holds an order back while no model can be written, and the command says so", async (t) => {
    const rig = await startDaemon(t);
    const obstacle = linkFile(rig.link, "model.new");
    mkdirSync(obstacle);
    await rig.command("deny", newAddress());
    await rig.warns("model");
    const from = newAddress();
    assert.match((await rig.run("deny", from)).stdout, /only when the daemon can publish/);
    assert.equal((await rig.get(from)).status, 200);
    rmSync(obstacle, { recursive: true });
    await rig.answers(from, 403);
  });

  test("is missed when nginx can no longer pass through it", needsRoot, async (t) => {
    const rig = await startDaemon(t);
    await assertLinked(rig);
    const { mode } = statSync(rig.folder);
    chmodSync(rig.folder, 0o700);
    await warns(rig, "lost_nginx", 40_000);
    chmodSync(rig.folder, mode);
    await rig.shows("nginx, without a request", ({ warnings }) => warnings.length === 0);
  });

  test("is refused if other users can list it", async (t) => {
    const rig = await startDaemon(t);
    await rig.daemon.stop();
    const listable = temporaryFolder({ theirs: "" });
    assertRefused(await rig.launch("--link", listable).exited, /other users can list/);
    if (!needsRoot.skip) {
      chmodSync(listable, 0o750);
      chownSync(listable, 0, 4002);
      assertRefused(await rig.launch("--link", listable).exited, /other users can list/);
    }
  });
});
