// Nodes divide the components that they share, and take over a dead node's.
import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { temporaryFolder, writeFiles } from "../support/files.js";
import { startRedis } from "../support/fleet.js";
import { linesOf, script, siteFolders, startPatrol } from "../support/patrol.js";
import { sleep, until } from "../support/wait.js";

const SITES = 16;

it("a shared component is probed by one node, and by another once that one dies", async (t) => {
  const redis = await startRedis();
  t.after(() => redis.server.stop());
  const root = siteFolders(SITES);
  const repairs = join(temporaryFolder(), "repairs");
  const config = `redis = "${redis.url}"
    patrol_tick = 200ms  patrol_budget = 4
    component sites { path = "${root}/*"  shared = true  repair = ${script(`echo "$0" >> ${repairs}`)} }`;
  const [first, second] = await Promise.all([startPatrol(t, config), startPatrol(t, config)]);
  const namesIn = async (node, wanted) =>
    (await node.command()).components
      .filter(({ state }) => state === wanted)
      .map(({ name }) => name);
  const probesOf = async (node) =>
    (await node.command()).components.reduce((sum, { probes }) => sum + probes, 0);

  const [theirs] = await until(
    "the components to be divided",
    async () => {
      const left = await Promise.all([first, second].map((node) => namesIn(node, "elsewhere")));
      return new Set(left.flat()).size === SITES && left.flat().length === SITES && left;
    },
    { interval: 200 },
  );
  const [owner, heir, names] =
    theirs.length >= 2
      ? [second, first, theirs]
      : [first, second, await namesIn(second, "elsewhere")];

  const count = async () => ({
    ticks: (await owner.command()).ticks,
    probes: (await probesOf(first)) + (await probesOf(second)),
  });
  const before = await count();
  await sleep(3000);
  const after = await count();
  assert.ok(
    after.probes - before.probes < 1.5 * 4 * (after.ticks - before.ticks),
    JSON.stringify([before, after]),
  );

  const [updated, broken] = names;
  writeFiles(join(root, updated), { "index.php": "version 2" });
  assert.deepEqual(
    (await owner.events(1)).map(({ component }) => component),
    [updated],
  );
  await until("the repair", () => linesOf(repairs).length === 1);
  await owner.command("accept", updated);
  await until(
    "the other node to accept it",
    async () =>
      (await heir.command("incidents", "--all")).incidents.some(
        ({ state }) => state === "accepted",
      ),
    { interval: 200 },
  );
  await until(
    "it to be left again",
    async () => (await namesIn(heir, "elsewhere")).length === names.length,
    { interval: 200 },
  );

  await owner.daemon.stop("SIGKILL");
  writeFiles(join(root, broken), { "shell.php": "intruder" });
  await heir.statusWhen(
    "the takeover",
    ({ states }) => states.clean === SITES - 1 && states.finding === 1,
  );
  assert.deepEqual(
    (await heir.events(1)).map(({ component, repair }) => [component, repair]),
    [[broken, "suspended"]],
  );
  assert.equal(linesOf(repairs).length, 1);
});
