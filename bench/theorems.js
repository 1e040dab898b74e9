// Reproduces Theorems 1 to 4 of the Clear-Stay-Explore paper. Prints the fitted slopes of regret
// against time as Markdown, and draws the curves.
//
// node bench/theorems.js [--plot FILE.svg] [--seeds 5] [--doublings 10] [--components 4] [--budget 1]
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { portreeveJson } from "../tests/support/portreeve.js";
import { mean } from "./support/figures.js";
import { plot } from "./support/plot.js";

const SHORTEST_TICKS = 2 ** 13;
const EXPONENTS = [0.25, 0.5, 0.75];

// The genie pays nothing on the first three workloads, as tests/unit/genie_test.c checks. The last
// two are the same for every seed, and their genie does not switch.
const EXPERIMENTS = [
  { title: "1: lower bound", workload: "sparse", scheduler: "round-robin", theory: (s) => s },
  { title: "2: CSE", workload: "swap", scheduler: "cse", theory: (s) => (2 + s) / 3 },
  {
    title: "3: equal costs",
    workload: "swap-equal",
    scheduler: "cse-equal",
    theory: (s) => (1 + s) / 2,
  },
  {
    title: "4: weak regret",
    workload: "cheapest",
    scheduler: "cse-weak",
    theory: (s) => s,
    weak: true,
  },
  { title: "4: ambushed", workload: "ambush", scheduler: "cse-weak", theory: (s) => s, weak: true },
];

const { values: options } = parseArgs({
  options: {
    plot: { type: "string", default: "theorems.svg" },
    seeds: { type: "string", default: "5" },
    doublings: { type: "string", default: "10" },
    components: { type: "string", default: "4" },
    budget: { type: "string", default: "1" },
  },
});

/** The least-squares power law through the points. */
function fit(points) {
  const logs = points.map((point) => point.map(Math.log));
  const [x0, y0] = [0, 1].map((axis) => mean(logs.map((point) => point[axis])));
  const slope =
    mean(logs.map(([x, y]) => (x - x0) * (y - y0))) / mean(logs.map(([x]) => (x - x0) ** 2));
  return { slope, withSlope: (other, x) => Math.exp(y0 + other * (Math.log(x) - x0)) };
}

async function meanRegret({ workload, scheduler, weak }, exponent, ticks) {
  const { components, budget } = options;
  const regrets = [];
  for (let seed = 1; seed <= (weak ? 1 : Number(options.seeds)); seed++) {
    const flags = {
      workload,
      scheduler,
      exponent,
      ticks,
      seed,
      components,
      budget,
      ...(weak && { genie: 0 }),
    };
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const result = await portreeveJson(["sim", "patrol", ...args]);
    regrets.push(result.regret ?? result.cost);
  }
  return mean(regrets);
}

async function measure(experiment, exponent) {
  const points = [];
  for (let doubling = 0; doubling <= Number(options.doublings); doubling++) {
    const ticks = SHORTEST_TICKS * 2 ** doubling;
    points.push([ticks, await meanRegret(experiment, exponent, ticks)]);
  }
  const { slope, withSlope } = fit(points);
  const theory = experiment.theory(exponent);
  const claimed = [points[0], points.at(-1)].map(([x]) => [x, withSlope(theory, x)]);
  const series = [
    { name: "the theorem's slope", points: claimed, dashed: true },
    { name: `s = ${exponent}`, points },
  ];
  return { slope, theory, series };
}

console.log(`| Theorem | Workload | ${EXPONENTS.map((s) => `s = ${s}`).join(" | ")} |`);
console.log(`|---|---|${"---|".repeat(EXPONENTS.length)}`);
const panels = [];
for (const experiment of EXPERIMENTS) {
  const curves = [];
  for (const exponent of EXPONENTS) {
    curves.push(await measure(experiment, exponent));
  }
  const cells = curves.map(({ slope, theory }) => `${slope.toFixed(3)} (${theory.toFixed(3)})`);
  console.log(`| ${experiment.title} | \`${experiment.workload}\` | ${cells.join(" | ")} |`);
  panels.push({
    title: `Theorem ${experiment.title}`,
    x: {
      label: `ticks; slopes ${curves.map(({ slope }) => slope.toFixed(2)).join(", ")}`,
      log: true,
    },
    y: { label: "regret", log: true },
    series: curves.flatMap(({ series }) => series),
  });
}
writeFileSync(options.plot, plot({ panels, columns: 3 }));
