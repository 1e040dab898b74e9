import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { temporaryFile, temporaryFolder } from "../support/files.js";
import { portreeve, portreeveJson, projectFolder } from "../support/portreeve.js";
import { output } from "../support/processes.js";

const simulate = (...args) => portreeveJson(["sim", "patrol", ...args]);
const TRACE = "tick,component\n1,c\n2,a\n2,b\n";

test("a trace costs what can be counted by hand", async () => {
  // Round-robin probes a, b, c, a: c waits for two ticks, a for two, and b for none.
  const args = ["--trace", temporaryFile("trace.csv", TRACE), "--scheduler", "round-robin"];
  const plain = await simulate(...args, "--genie", "2");
  assert.deepEqual([plain.cost, plain.longest_gap, plain.genie_cost, plain.regret], [4, 3, 1, 3]);
  const costs = temporaryFile("costs.csv", "component,cost\na,10\nb,1\nc,0.5\nunharmed,7\n");
  const weighted = await simulate(...args, "--costs", costs);
  assert.deepEqual([weighted.components, weighted.cost], [4, 10 * 3 + 0.5 * 2]);
});

test("a trace from a spreadsheet reads like a clean one", async () => {
  const saved = `\ufeff${TRACE.replaceAll(",", ";").replaceAll("\n", "\r\n")};\r\n`;
  assert.deepEqual(
    await simulate("--trace", temporaryFile("saved.csv", Buffer.from(saved, "utf16le"))),
    await simulate("--trace", temporaryFile("clean.csv", TRACE)),
  );
});

test("a seed decides the result", async () => {
  const run = (seed) =>
    simulate("--workload", "moving", "--ticks", "2000", "--alerts", "--seed", seed);
  const first = await run("1");
  assert.deepEqual(await run("1"), first);
  assert.notEqual((await run("2")).cost, first.cost);
  assert.ok(first.longest_gap <= 200);
});

test("every workload runs with alerts, down to one component", async () => {
  const { stderr } = await portreeve(["sim", "patrol", "--workload", "?"]);
  const names = stderr.trim().split("one of ")[1].split(", ");
  assert.equal(names.length, 13);
  for (const name of names) {
    const args = ["--workload", name, "--ticks", "300", "--alerts"];
    assert.equal((await simulate(...args, "--components", "1")).cost, 0, name);
    const { longest_gap: gap } = await simulate(...args, "--components", "7", "--budget", "3");
    assert.ok(gap <= 6, name);
  }
});

test("bad input gets one line that names the cause", async () => {
  const broken = temporaryFile("broken.csv", `${TRACE}soon,a\n`);
  const withCosts = (rows) =>
    [
      ["--trace", temporaryFile("trace.csv", TRACE)],
      ["--costs", temporaryFile("costs.csv", `component,cost\n${rows}`)],
    ].flat();
  const cases = [
    [withCosts("a,1\nc,2\n"), /trace\.csv:4: "b" has no cost in/],
    [withCosts("a,1\nb,2\nc,2\nTotal,5\n"), /costs\.csv:5: this row is the sum/],
    [["--trace", broken], /broken\.csv:5: the tick must be/],
    [["--trace", `${broken}.gone`], /No such file/],
    [[], /either --workload NAME or --trace CSV/],
    [["--workload", "uniform", "--scheduler", "best"], /one of default, round-robin/],
    [["--workload", "uniform", "--exponent", "1"], /between 0 and 1/],
    [["--workload", "uniform", "--budget", "1000", "--ticks", "100000000"], /lower --ticks/],
  ];
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = await portreeve(["sim", "patrol", ...args]);
    assert.deepEqual([status, stdout, stderr.split("\n").length], [1, "", 2]);
    assert.match(stderr, message);
  }
});

test("one command plots the theorems and fits their slopes", async () => {
  const file = join(temporaryFolder(), "theorems.svg");
  const script = join(projectFolder, "bench/theorems.js");
  const table = await output(process.execPath, [
    script,
    "--plot",
    file,
    "--seeds=1",
    "--doublings=2",
  ]);
  assert.match(table, /4: weak regret .* 0\.50\d \(0\.500\)/);
  assert.equal(readFileSync(file, "utf8").match(/Theorem \d/g).length, 5);
});
