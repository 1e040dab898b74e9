// Nodes spend one budget, divide the components that they share, and take over a dead node's.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { temporaryFolder, writeFiles } from "../support/files.js";
import { startRedis } from "../support/fleet.js";
import { linesOf, script, siteFolders, startPatrol } from "../support/patrol.js";
import { portreeveJson } from "../support/portreeve.js";
import { sleep, until } from "../support/wait.js";

const [SITES, BUDGET, TICK_MS] = [16, 3, 200];
const POLL = { interval: 300 };

const namesIn = async (node, wanted) =>
  (await node.command()).components.filter(({ state }) => state === wanted).map(({ name }) => name);

/** Two nodes with one folder of sites; `configOf(index)` adds to each one's config. */
async function startPair(t, settings, configOf) {
  const redis = await startRedis();
  t.after(() => redis.server.stop());
  const root = siteFolders(SITES);
  const config = `redis = "${redis.url}"  patrol_tick = ${TICK_MS}ms  patrol_budget = ${BUDGET}
    component sites { path = "${root}/*"  ${settings} }`;
  const nodes = await Promise.all(
    [0, 1].map((index) => startPatrol(t, `${config}\n${configOf(index)}`)),
  );
  const left = await until(
    "the components to be divided",
    async () => {
      const names = await Promise.all(nodes.map((node) => namesIn(node, "elsewhere")));
      return new Set(names.flat()).size === SITES && names.flat().length === SITES && names;
    },
    POLL,
  );
  const heir = left[0].length >= left[1].length ? 0 : 1;
  return { redis, root, nodes, heir: nodes[heir], owner: nodes[1 - heir], names: left[heir] };
}

async function assertOneBudget(nodes) {
  const count = async () =>
    (await Promise.all(nodes.map((node) => node.command())))
      .flatMap(({ components }) => components)
      .reduce((sum, { probes }) => sum + probes, 0);
  const begun = Date.now();
  const before = await count();
  await sleep(3000);
  const probes = (await count()) - before;
  const ticks = (Date.now() - begun) / TICK_MS;
  assert.ok(probes > 0 && probes <= BUDGET * (ticks + 3), `${probes} in ${ticks} ticks`);
}

describe("a fleet's patrol", { concurrency: true }, () => {
  it("probes a shared folder from one node, and from another once that one dies", async (t) => {
    const repairs = join(temporaryFolder(), "repairs");
    const setting = `repair = ${script(`echo "$0" >> ${repairs}`)}`;
    const { root, nodes, owner, heir, names } = await startPair(t, setting, () => "");
    await assertOneBudget(nodes);

    const [updated, broken] = names;
    writeFiles(join(root, updated), { "index.php": "version 2" });
    assert.deepEqual(
      (await owner.events(1)).map(({ component }) => component),
      [updated],
    );
    await until("the repair", () => linesOf(repairs).length === 1);
    const othersIncidents = async () =>
      (await portreeveJson(["status", "--state", heir.state])).fleet.nodes.find(
        ({ is_this }) => !is_this,
      )?.open_incidents;
    await until("the other node to show it", othersIncidents, POLL);

    await owner.command("accept", updated);
    const incidents = async () => (await heir.command("incidents", "--all")).incidents;
    await until(
      "the other node to accept it",
      async () => (await incidents()).some(({ state }) => state === "accepted"),
      POLL,
    );
    await until(
      "it to be left again",
      async () => (await namesIn(heir, "elsewhere")).length === names.length,
      POLL,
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

  it("probes each node's own disk, what a node cannot reach, and all without Redis", async (t) => {
    const disks = [temporaryFolder({ "a.txt": "" }), temporaryFolder({ "a.txt": "" })];
    const faults = temporaryFolder();
    const { redis, nodes, owner, heir, names } = await startPair(
      t,
      "commands = {scan}",
      (index) => `component own { path = "${disks[index]}" }
        command scan { run = ${script(`test ! -e ${faults}/${index}/$(basename $0) || exit 3`)} }`,
    );
    await assertOneBudget(nodes);
    const deadline = 2 * Math.ceil((SITES + 2) / BUDGET);
    for (const [index, node] of nodes.entries()) {
      await node.statusWhen("the fleet's deadline", (status) => status.deadline === deadline);
      writeFiles(disks[index], { "shell.php": "intruder" });
      assert.equal((await node.events(1))[0].component, "own");
    }

    writeFiles(faults, { [`${nodes.indexOf(owner)}/${names[0]}`]: "" });
    await until(
      "it to move to the node that reaches it",
      async () =>
        (await namesIn(heir, "clean")).includes(names[0]) &&
        (await namesIn(owner, "elsewhere")).includes(names[0]),
      POLL,
    );

    await Promise.all([redis.server.stop("SIGKILL"), owner.daemon.stop("SIGKILL")]);
    await heir.statusWhen("it to probe alone", ({ states }) => states.clean === SITES);
  });
});
