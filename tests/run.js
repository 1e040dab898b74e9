// Runs the unit tests and the end-to-end tests of one build folder, several at a time.
// Arguments choose the files whose path, such as unit/address_test, contains one of them.
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { buildFolder, projectFolder } from "./support/portreeve.js";
import { run } from "./support/processes.js";

/** End-to-end tests mostly wait, so more of them run than there are cores. */
const JOBS = Number(process.env.REEVE_JOBS ?? Math.min(availableParallelism() * 2, 8));
const TIME_LIMIT_MS = 420_000;

const count = (text, pattern) => text.match(pattern)?.length ?? 0;

function sources(folder, ending) {
  const names = readdirSync(join(projectFolder, "tests", folder));
  return names.filter((name) => name.endsWith(ending)).sort();
}

const unitTests = sources("unit", "_test.c").map((file) => ({
  name: `unit/${file.slice(0, -2)}`,
  command: [join(buildFolder, "unit", file.slice(0, -2)), []],
  tally: (text) => ({
    passed: count(text, /^\[ +OK \]/gm),
    skipped: Number(/^\[ +SKIPPED \] (?:\S+ )?(\d+) test/m.exec(text)?.[1] ?? 0),
    total: count(text, /^\[ RUN +\]/gm),
  }),
}));

const endToEndTests = sources("e2e", ".test.js").map((file) => ({
  name: `e2e/${file}`,
  command: [process.execPath, ["--test-reporter=spec", join("tests/e2e", file)]],
  tally(text) {
    const total = (word) => Number(new RegExp(`^ℹ ${word} (\\d+)`, "m").exec(text)?.[1] ?? 0);
    return { passed: total("pass"), skipped: total("skipped"), total: total("tests") };
  },
}));

/** A program that crashed or ran no test counts as a failure. A skipped test counts as nothing. */
async function runTest({ name, command, tally }) {
  const started = Date.now();
  const options = { cwd: projectFolder, timeout: TIME_LIMIT_MS, env: { FORCE_COLOR: "0" } };
  const { status, signal, stdout, stderr } = await run(...command, options);
  const result = tally(stdout + stderr);
  result.failed = result.total - result.passed - result.skipped;
  if (status !== 0 || result.passed === 0) {
    result.failed = Math.max(result.failed, 1);
  }
  const seconds = ((Date.now() - started) / 1000).toFixed(1);
  if (result.failed === 0) {
    const skipped = result.skipped > 0 ? `; ${result.skipped} skipped` : "";
    console.log(`ok    ${name} (${result.passed} in ${seconds} s${skipped})`);
  } else {
    console.log(`FAIL  ${name} (ended with ${status ?? signal} after ${seconds} s)`);
    console.log((stdout + stderr).replace(/^/gm, "      "));
  }
  return result;
}

const words = process.argv.slice(2);
const queue = [...endToEndTests, ...unitTests].filter(
  ({ name }) => words.length === 0 || words.some((word) => name.includes(word)),
);
if (queue.length === 0) {
  console.error(
    `No test file has ${words.join(" or ")} in its name; see tests/unit and tests/e2e.`,
  );
  process.exit(2);
}

let passed = 0;
let failed = 0;
async function work() {
  while (queue.length > 0) {
    const result = await runTest(queue.shift());
    passed += result.passed;
    failed += result.failed;
  }
}
await Promise.all(Array.from({ length: JOBS }, work));
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
