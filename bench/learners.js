// Runs the CMABFAS paper's experiments and the live conditions, prints the tables of
// docs/filter-paper.md, and redraws the paper's Figure 2 from the first corpus.
import { writeFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { basename, extname } from "node:path";
import { programPath } from "../tests/support/portreeve.js";
import { printRow } from "./support/figures.js";
import { count, readFlags } from "./support/flags.js";
import { plot } from "./support/plot.js";
import { vowpalWabbit } from "./learners_vw.js";

const LEARNERS = { clusters: "Clusters + UCB1", cmabfas: "CMABFAS", default: "Default" };
const LIVE_LEARNERS = ["cmabfas", "default"];
const TRAINING_SIZES = [50, 100, 250, 500, 750];
const DELAY = 1000;

const options = readFlags({
  corpora: { help: "TSV files, with commas between them", read: (text) => text.split(",") },
  "rewards-3": { help: "CSV of the mean rewards of 3 actions" },
  "rewards-10": { help: "the same for 10 actions" },
  figure: { help: "SVG file to write" },
  steps: { help: "in a run", read: count, preset: 1000000 },
  runs: { help: "of each experiment", read: count, preset: 10 },
  "unique-runs": { help: "where no context repeats, which is slow", read: count, preset: 10 },
  vw: { help: "the command that starts Vowpal Wabbit, to compare with it" },
});
const { corpora } = options;
if (!corpora || !options["rewards-3"] || !options["rewards-10"]) {
  console.error("learners.js: give --corpora, --rewards-3 and --rewards-10; see --help");
  process.exit(2);
}

const results = new Map();

function simulate(learner, corpus, flags = {}) {
  const { steps, "rewards-3": rewards } = options;
  const runs = flags.unique ? options["unique-runs"] : options.runs;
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
const whole = (value) => Math.round(value).toLocaleString("en");

function printResults(name, scores) {
  const regrets = scores.map(({ regret }) => regret);
  const time = geometricMean(scores.map((score) => score.step_nanoseconds)) / 1000;
  printRow([name, ...regrets.map(whole), whole(geometricMean(regrets)), time.toFixed(2)]);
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

function printDrift(learner) {
  const lags = corpora.map((corpus) => simulate(learner, corpus, { drift: true }).drift);
  const show = (lag) => (lag === null ? "never" : whole(lag));
  const cells = lags.map(({ hostile, back }) => `${show(hostile)} / ${show(back)}`);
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
  printResults("Vowpal Wabbit", scores);
}
printTable("10 actions", { rewards: options["rewards-10"] });
printTable("Novel, trained on 750", { novel: TRAINING_SIZES.at(-1) });
printTable("Full feedback", { "full-feedback": true }, ["default"]);
printTable(`Rewards ${whole(DELAY)} steps late`, { delay: DELAY }, LIVE_LEARNERS);
printTable("Never repeating", { unique: true }, LIVE_LEARNERS);
printTable("Drift", { drift: true }, LIVE_LEARNERS);
LIVE_LEARNERS.forEach(printDrift);
if (options.figure) {
  drawFigure();
}
