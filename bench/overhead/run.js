#!/usr/bin/env node
// Every figure of docs/speed.md, as the tables that it holds.
import { loadavg } from "node:os";
import { count, names, readFlags } from "../support/flags.js";
import { CASES } from "./cases.js";
import { measureDaemon } from "./daemon.js";
import { printHead, printRow } from "../support/figures.js";
import { measureLatency } from "./latency.js";
import { measureMemory } from "./memory.js";
import { RATIO_HEAD, compare } from "./ratios.js";
import { LOAD_CORE, SERVER_CORE, startSite } from "./servers.js";

/** Each gives rows of a title, a result and a goal. */
const LIMITS = { latency: measureLatency, memory: measureMemory, daemon: measureDaemon };

const flags = readFlags({
  cases: names({ ...CASES, ...LIMITS }),
  rounds: { help: "for each case", read: count, preset: 3 },
  seconds: { help: "the length of a round", read: count, preset: 4 },
  millions: { help: "of addresses, for memory", read: count, preset: 10 },
});

async function printTable(head, table, measure) {
  const chosen = flags.cases.filter((name) => name in table);
  if (chosen.length > 0) {
    printHead(head);
  }
  for (const name of chosen) {
    try {
      (await measure(table[name])).forEach(printRow);
    } catch (error) {
      console.error(`${name} failed: ${error.message}`);
      process.exitCode = 1;
    }
  }
}

const site = await startSite();
await printTable(RATIO_HEAD, CASES, async (each) => [await compare(site, each, flags)]);
await printTable(["", "Measured", "Goal"], LIMITS, (measure) => measure(site, flags));
await site.stop();
console.log(`\nCores ${SERVER_CORE} and ${LOAD_CORE}; load average ${loadavg()[1].toFixed(1)}`);
// A case that failed may have left servers running.
process.exit();
