#!/usr/bin/env node
// The live arena: real and scripted clients against each defence, on loopback. See docs/benchmarks.md.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, getPriority, loadavg } from "node:os";
import { descendants, output, run } from "../../tests/support/processes.js";
import { sleep } from "../../tests/support/wait.js";
import { count, names, readFlags } from "../support/flags.js";
import { threadsOf } from "../support/threads.js";
import { runCell } from "./cell.js";
import { DEFENCES } from "./defences/index.js";
import { startGateway } from "./gateway.js";
import { randomSource } from "./random.js";
import { flagsOf, misses, table } from "./report.js";
import { SCENARIOS } from "./scenarios.js";
import { faults } from "./score.js";
import { SITES, startSite } from "./sites/index.js";
import { startBrowsers } from "./wanted/browsers.js";

/** Cells start apart, so that their browsers do not all want the processor at once. */
const STAGGER_MS = 2500;
/** No cell starts while this process is busier, since it is every cell's site. */
const BUSY_SHARE = 0.5;
const HELPER_NICENESS = 4;

const FLAGS = {
  seed: { help: "draws the rates, disguises and sites", read: count, preset: 1 },
  defences: names(DEFENCES),
  scenarios: names(SCENARIOS),
  sites: {
    ...names(SITES),
    help: "some of wiki,shop; otherwise the seed deals one to each scenario",
    preset: null,
  },
  people: { help: "new people in each cell", read: count, preset: 2 },
  jobs: { help: "cells that run at once", read: count, preset: 5 * availableParallelism() },
  json: { help: "a file for the results" },
  resume: {
    help: "a file of earlier results, whose cells without a fault are kept and not run again",
  },
  from: { help: "files of earlier results, to print as one table without running anything" },
  explain: {
    ...names(DEFENCES),
    help: "defences whose missed goals are listed cell by cell",
    preset: [],
  },
};

/** Sites alternate between scenarios, and the next seed swaps them. */
function listCells({ seed, defences, scenarios, sites }) {
  const order = randomSource("sites", Math.floor(seed / 2)).shuffle(Object.keys(SCENARIOS));
  const dealt = (scenario) => [Object.keys(SITES)[(order.indexOf(scenario) + seed) % 2]];
  const isLong = (scenario) => Number(SCENARIOS[scenario].long ?? false);
  const longFirst = [...scenarios].sort((one, other) => isLong(other) - isLong(one));
  return defences.flatMap((defence) =>
    longFirst.flatMap((scenario) =>
      (sites ?? dealt(scenario)).map((site) => ({ seed, scenario, site, defence })),
    ),
  );
}

/** Browsers and PHP take all the processor they can get, and the sites must still answer. */
async function demoteHelpers() {
  const threads = descendants(process.pid).flatMap(({ pid }) => threadsOf(pid));
  await run("renice", ["--priority", getPriority() + HELPER_NICENESS, "--pid", ...threads]);
}

async function startArena({ people }) {
  const version = async (program) => /\d[\d.]+/.exec(await output(program, ["--version"]))[0];
  const deadEnd = await startGateway();
  const browsers = await startBrowsers(deadEnd);
  const versions = { ...browsers.versions, curl: await version("curl"), git: await version("git") };
  const sites = { wiki: await startSite("wiki"), shop: await startSite("shop") };
  await demoteHelpers();
  const stop = () => Promise.all([browsers, ...Object.values(sites)].map((part) => part.stop()));
  return { people, deadEnd, browsers, versions, sites, stop };
}

function readCells(file) {
  try {
    return [...JSON.parse(readFileSync(file, "utf8")).cells];
  } catch (error) {
    console.error(`${file} holds no results (${error.message}); give a file that --json wrote`);
    return process.exit(2);
  }
}

async function roomForCell() {
  let busy;
  do {
    const before = performance.eventLoopUtilization();
    await sleep(STAGGER_MS);
    busy = performance.eventLoopUtilization(before).utilization;
  } while (busy > BUSY_SHARE);
}

async function runAll(flags) {
  const started = Date.now();
  const arena = await startArena(flags);
  const machine = { processor: cpus()[0].model, cores: availableParallelism(), ...arena.versions };
  const cells = flags.resume
    ? readCells(flags.resume).filter((cell) => faults(cell).length === 0)
    : [];
  const waiting = listCells(flags).filter((entry) => !cells.map(flagsOf).includes(flagsOf(entry)));
  const total = cells.length + waiting.length;
  let turn = Promise.resolve();
  const work = async () => {
    while (waiting.length > 0) {
      const entry = waiting.shift();
      await (turn = turn.then(roomForCell));
      cells.push({ ...(await runCell(arena, entry)), load: loadavg()[0] });
      console.error(`${cells.length}/${total} ${entry.defence} ${entry.scenario} ${entry.site}`);
      if (flags.json) {
        writeFileSync(
          flags.json,
          JSON.stringify({ machine, seconds: (Date.now() - started) / 1000, cells }),
        );
      }
    }
  };
  await Promise.all(Array.from({ length: flags.jobs }, work));
  await arena.stop();
  return cells;
}

// A stall of the disk would stop the site and the clients together.
process.env.TMPDIR ??= "/dev/shm";

const flags = readFlags(FLAGS);
const cells = flags.from ? flags.from.split(",").flatMap(readCells) : await runAll(flags);
const trouble = cells.flatMap((cell) =>
  faults(cell).map((fault) => `Arena fault in ${flagsOf(cell)}: ${fault}`),
);
console.log(
  [table(cells), ...flags.explain.flatMap((name) => misses(cells, name)), ...trouble].join("\n\n"),
);
process.exit(trouble.length > 0 ? 1 : 0);
