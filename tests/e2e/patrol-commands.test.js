// Other programs as probes: real ones, failing ones and slow ones.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { temporaryFile, temporaryFolder, writeFiles } from "../support/files.js";
import { reply, startOrigin } from "../support/origin.js";
import {
  describeFindings,
  linesOf,
  script,
  siteFolders,
  startPatrol,
  words,
} from "../support/patrol.js";
import { findProgram, isAlive } from "../support/processes.js";
import { until } from "../support/wait.js";

const CHECK_HTTP = "/usr/lib/nagios/plugins/check_http";

const config = (root, run, { tick = "1h", more = "" } = {}) => `
  patrol_tick = ${tick}
  command scan { run = ${run} }
  component sites { path = "${root}/*" files = false commands = {scan} ${more} }`;

test("case 30: a Monitoring Plugin's critical is a finding, and its own time-out is not", async (t) => {
  let text = "Welcome";
  const origin = await startOrigin(
    (_, response) => text && reply(response, 200, "text/html", text),
  );
  t.after(() => origin.stop());
  const plugin = (seconds) =>
    words(CHECK_HTTP, "-I", "127.0.0.1", "-p", origin.port, "-s", "Welcome", "-t", seconds);
  const root = siteFolders(1);
  const patrol = await startPatrol(t, config(root, plugin(2)));
  assert.equal((await patrol.probe("site0.test")).state, "clean");
  text = undefined;
  const silent = await patrol.probe("site0.test");
  assert.deepEqual([silent.state, silent.incident], ["unknown", null]);
  assert.match(silent.notes.scan, /^exit status 2: CRITICAL - Socket timeout/);
  text = "Owned";
  await patrol.probe("site0.test");
  const { incident } = await patrol.probe("site0.test");
  assert.match(incident.findings[0].subject, /CRITICAL.*string 'Welcome' not found/);
  text = "Welcome";
  assert.equal((await patrol.probe("site0.test")).incident.state, "cleared");
  const events = await patrol.events(1);
  assert.equal(events.filter(({ event }) => event.startsWith("finding")).length, 1);
});

test("yara's matches are findings, and its failure neither adds nor clears one", async (t) => {
  const rules = temporaryFile("rules.yar", 'rule Marker { strings: $a = "MARKER" condition: $a }');
  const root = siteFolders(1);
  const patrol = await startPatrol(
    t,
    config(root, words(findProgram("yara"), "-r", rules, "{path}")),
  );
  assert.equal((await patrol.probe("site0.test")).state, "clean");
  writeFiles(root, { "site0.test/a/b.php": "a MARKER" });
  const found = await patrol.probe("site0.test");
  assert.deepEqual(describeFindings(found.incident), [
    `reported Marker ${root}/site0.test/a/b.php`,
  ]);
  assert.match((await patrol.run("accept", "--all")).stderr, /1 of 1 are still not clean/);
  rmSync(rules);
  const failed = await patrol.probe("site0.test");
  assert.deepEqual([failed.state, failed.incident.state], ["unknown", "open"]);
  assert.equal((await patrol.events(1)).length, 1);
});

test("case 30: a probe that crashes, hangs, floods or is missing is unknown", async (t) => {
  const notes = temporaryFolder();
  const root = temporaryFolder({
    "crashes/do": "kill -SEGV $$",
    "floods/do": "exec yes",
    "hangs/do": `sleep 60 & echo $! >> ${notes}/pids; wait`,
    "misses/do": "exec /no/such/program",
    "stumbles/do": "if then",
  });
  const more = `timeout = 1s repair = ${script(`echo >> ${notes}/repairs`)}`;
  const patrol = await startPatrol(t, config(root, script(`. "$0/do"`), { tick: "200ms", more }));
  const events = await patrol.events(5);
  assert.deepEqual(new Set(events.map(({ event }) => event)), new Set(["probe_failing"]));
  const { components, states } = await patrol.command();
  assert.equal(states.unknown, 5);
  const expected = [
    /^crashed: Seg/,
    /^timed out after 1 s/,
    /^timed out/,
    /status 127/,
    /status 2/,
  ];
  components.forEach((each, index) => assert.match(each.notes.scan, expected[index]));
  assert.match((await patrol.run()).stdout, /unknown .* hangs\n {2}scan: timed out/);
  assert.deepEqual((await patrol.command("incidents", "--all")).incidents, []);
  assert.deepEqual(linesOf(join(notes, "repairs")), []);
  await patrol.daemon.stop();
  await until("what they started to end", () => !linesOf(join(notes, "pids")).some(isAlive));
});

test("a plugin's incident shows its latest words, and outlasts its crash", async (t) => {
  const root = temporaryFolder({ "site/do": "echo CRITICAL 1001.php; exit 2" });
  const patrol = await startPatrol(t, config(root, script(`. "$0/do"`)));
  const first = (await patrol.probe("site")).incident;
  writeFiles(root, { "site/do": "echo CRITICAL 2002.php; exit 2" });
  const { incident } = await patrol.probe("site");
  assert.deepEqual(describeFindings(incident), ["reported CRITICAL 2002.php"]);
  assert.equal(incident.changed, first.changed);
  writeFiles(root, { "site/do": "echo Traceback >&2; exit 1" });
  const crashed = await patrol.probe("site");
  assert.deepEqual([crashed.state, crashed.incident.state], ["unknown", "open"]);
  assert.equal((await patrol.events(1)).length, 1);
});

test("an update that only a command reports is never offered or shown as accepted", async (t) => {
  const text = config(siteFolders(3), script("echo CRITICAL; exit 2"));
  const patrol = await startPatrol(t, `${text}\npatrol_budget = 3`);
  await patrol.command("probe", "--all");
  assert.match((await patrol.events(1)).at(-1).text, /repair --update 1/);
  assert.match((await patrol.run("accept", "--update", "1")).stderr, /cannot be accepted/);
  assert.match((await patrol.run()).stdout, /repairs wait for `portreeve patrol repair --update 1/);
});

test("case 31: slow probes never overlap or exceed the budget, and status tells", async (t) => {
  const log = join(temporaryFolder(), "log");
  const slow = script(`echo "+$0" >> ${log}; sleep 0.3; echo "-$0" >> ${log}`);
  const text = `${config(siteFolders(5), slow, { tick: "20ms" })}\npatrol_budget = 3`;
  const patrol = await startPatrol(t, text);
  const asked = [patrol.command("probe", "--all"), patrol.command("probe", "site0.test")];
  patrol.reload(text);
  await Promise.all(asked);
  await until("many probes", () => linesOf(log).length >= 40);
  const running = new Set();
  let most = 0;
  for (const line of linesOf(log)) {
    assert.equal(running.has(line.slice(1)), line[0] === "-");
    running[line[0] === "+" ? "add" : "delete"](line.slice(1));
    most = Math.max(most, running.size);
  }
  assert.equal(most, 3);
  assert.match((await patrol.run()).stdout, /too slow to keep the deadline/);
});

for (const scheduler of ["default", "round-robin", "cse", "cse-equal", "cse-weak"]) {
  test(`${scheduler} probes every component, at most the budget in a tick`, async (t) => {
    const text = `${config(siteFolders(6), words("true"), { tick: "50ms" })}
      patrol_scheduler = ${scheduler}`;
    const patrol = await startPatrol(t, text);
    await patrol.statusWhen("two probes of each", (s) => s.components.every((c) => c.probes >= 2));
    await patrol.daemon.stop();
    const { components, ticks, budget, deadline } = await patrol.command();
    assert.equal(deadline, 6);
    assert.ok(components.reduce((sum, { probes }) => sum + probes, 0) <= ticks * budget);
  });
}
