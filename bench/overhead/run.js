#!/usr/bin/env node
// CPU time a request, with and without Portreeve, in interleaved pairs. See docs/benchmarks.md.
import { loadavg } from "node:os";
import { count, names, readFlags } from "../support/flags.js";
import { CASES } from "./cases.js";
import { applyLoad, cpuMicroseconds } from "./load.js";
import { SERVERS, startSite } from "./servers.js";

const flags = readFlags({
  cases: names(CASES),
  pairs: { help: "pairs of runs for each case", read: count, preset: 7 },
  seconds: { help: "the length of a run", read: count, preset: 1 },
});

const sorted = (values) => [...values].sort((one, other) => one - other);
const median = (values) => sorted(values)[Math.floor(values.length / 2)];

/**
 * Gives microseconds a request for both servers, a pair at a time. A server is charged for the
 * whole pair, so that what it puts off until later is counted. The first pair only warms up.
 */
async function measure(servers, loads) {
  const pairs = [];
  let before;
  for (let pair = 0; pair <= flags.pairs; pair++) {
    const requests = [
      await applyLoad(loads[0], flags.seconds),
      await applyLoad(loads[1], flags.seconds),
    ];
    const after = servers.map(({ pids }) => cpuMicroseconds(pids));
    if (before) {
      pairs.push(after.map((spent, side) => (spent - before[side]) / requests[side]));
    }
    before = after;
  }
  return pairs;
}

async function runCase(site, { title, goal, loads, servers: kinds }) {
  const servers = await Promise.all(kinds.map((kind) => SERVERS[kind](site)));
  const pairs = await measure(servers, await loads(...servers));
  await Promise.all(servers.map((server) => server.stop()));
  const ratios = sorted(pairs.map(([one, other]) => one / other));
  const ratio = (value) =>
    goal < 1 ? `1/${(1 / value).toFixed(goal < 0.1 ? 0 : 1)}` : value.toFixed(2);
  return [
    title,
    ...[0, 1].map((side) => median(pairs.map((pair) => pair[side])).toFixed(1)),
    `${ratio(median(ratios))}${median(ratios) > goal ? " ✗" : ""}`,
    `${ratio(ratios[0])} to ${ratio(ratios.at(-1))}`,
    ratio(goal),
  ];
}

const print = (entries) => console.log(`| ${entries.join(" | ")} |`);
const head = ["", "Portreeve, µs", "Other, µs", "Ratio", "Range", "At most"];
const site = await startSite();
print(head);
print(head.map(() => "---"));
for (const name of flags.cases) {
  print(await runCase(site, CASES[name]));
}
await site.stop();
console.log(`\nLoad average at the end: ${loadavg()[0].toFixed(1)}`);
