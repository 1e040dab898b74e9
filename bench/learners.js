// Runs the CMABFAS paper's experiments and the live conditions, prints the tables of
// docs/filter-paper.md, and redraws the paper's Figure 2 from the first corpus.
import { writeFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { basename, extname } from "node:path";
import { parseArgs } from "node:util";
import { programPath } from "../tests/support/portreeve.js";
import { plot } from "./support/plot.js";
import { vowpalWabbit } from "./learners_vw.js";

const USAGE = `usage: node bench/learners.js --rewards-3 CSV --rewards-10 CSV [--figure SVG]
       [--runs N] [--steps N] [--vw COMMAND] CORPUS...`;
const LEARNERS = { clusters: "Clusters + UCB1", cmabfas: "CMABFAS", default: "Default" };
const TRAINING_SIZES = [50, 100, 250, 500, 750];
const DELAY = 1000;

const { values: options, positionals: corpora } = parseArgs({
  allowPositionals: true,
  options: {
    "rewards-3": { type: "string" },
    "rewards-10": { type: "string" },
    figure: { type: "string" },
    runs: { type: "string", default: "10" },
    steps: { type: "string", default: "1000000" },
    vw: { type: "string" },
  },
});
if (corpora.length === 0 || !options["rewards-3"] || !options["rewards-10"]) {
  console.error(USAGE);
  process.exit(1);
}

const results = new Map();

function simulate(learner, corpus, flags = {}) {
  const { runs, steps, "rewards-3": rewards } = options;
  const args = Object.entries({ learner, corpus, rewards, runs, steps, ...flags }).flatMap(
    ([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, String(value)]),
  );
  const key = args.join("\n");
  if (!results.has(key)) {
    results.set(key, JSON.parse(execFileSync(programPath, ["sim", "filter", "--json", ...args])));
  }
  return results.get(key);
}

const geometricMean = (values) => values.reduce((a, b) => a * b) ** (1 / values.length);
const count = (value) => Math.round(value).toLocaleString("en");
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

function printResults(name, scores) {
  const regrets = scores.map(({ regret }) => regret);
  const time = geometricMean(scores.map((score) => score.step_nanoseconds)) / 1000;
  printRow([name, ...regrets.map(count), count(geometricMean(regrets)), time.toFixed(2)]);
}

function printTable(title, flags, learners = Object.keys(LEARNERS)) {
  const names = corpora.map((path) => basename(path, extname(path)));
  console.log();
  printRow([title, ...names, "Geometric mean", "µs a step"]);
  printRow(["---", ...names.map(() => "--:"), "--:", "--:"]);
  for (const learner of learners) {
    printResults(
      LEARNERS[learner],
      corpora.map((corpus) => simulate(learner, corpus, flags)),
    );
  }
}

function printDrift(learner, flags) {
  const lags = corpora.map((corpus) => simulate(learner, corpus, flags).drift);
  const cells = lags.map(({ hostile, back }) => `${count(hostile)} / ${count(back)}`);
  printRow([`${LEARNERS[learner]}: visits to follow / back`, ...cells, "", ""]);
}

function drawFigure() {
  const line = (name, learner, flags, dashed) => {
    const { curve, steps } = simulate(learner, corpora[0], flags);
    const points = curve.map((regret, i) => [((i + 1) * steps) / curve.length, regret]);
    return { name, points, dashed };
  };
  const panel = (title, series, y) => ({
    title,
    series,
    x: { label: "Steps", min: 0 },
    y: { label: "Cumulative regret", ...y },
  });
  const all = (flags) => Object.entries(LEARNERS).map(([id, name]) => line(name, id, flags));
  const novel = (learner) =>
    TRAINING_SIZES.map((size) => line(`Trained on ${size}`, learner, { novel: size }, true));
  const panels = [
    panel("3 actions", all(), { log: true }),
    panel("10 actions", all({ rewards: options["rewards-10"] }), { log: true }),
    panel("Novel contexts: CMABFAS", novel("cmabfas"), { min: 0 }),
    panel("Novel contexts: default", novel("default"), { min: 0 }),
  ];
  const top = Math.max(...panels[2].series.map(({ points }) => points.at(-1)[1]));
  panels[2].y.max = panels[3].y.max = 1.05 * top;
  writeFileSync(options.figure, plot({ panels, columns: 2 }));
}

printTable("3 actions", {});
if (options.vw) {
  const { vw: command, "rewards-3": rewards, steps } = options;
  const scores = corpora.map((corpus) => vowpalWabbit({ command, corpus, rewards, steps }));
  printResults("Vowpal Wabbit (1 run)", scores);
}
printTable("10 actions", { rewards: options["rewards-10"] });
printTable("Novel, trained on 750", { novel: TRAINING_SIZES.at(-1) });
printTable("Full feedback", { "full-feedback": true }, ["default"]);
// CMABFAS is slow, and these conditions are not the paper's, so one run must do.
printTable(`Rewards ${count(DELAY)} steps late (1 run)`, { delay: DELAY, runs: 1 });
printTable("Never repeating (1 run)", { unique: true, runs: 1 });
printTable("Drift", { drift: true }, ["default"]);
printDrift("default", { drift: true });
printDrift("cmabfas", { drift: true, runs: 1 });
if (options.figure) {
  drawFigure();
}
