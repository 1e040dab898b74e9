// How `portreeve replay` takes its input and gives its output.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import * as log from "../support/access-log.js";
import { launchBrowser } from "../support/browser.js";
import { temporaryFile, temporaryFolder } from "../support/files.js";
import { assertRefused, portreeve, portreeveJson, startServe } from "../support/portreeve.js";
import { replayFiles, replayText } from "../support/replay.js";

const people = log.readers({ count: 150, seconds: 3000, random: log.seeded(1) });
const text = log.logOf([people, log.scanner({ address: "2001:db8::7", count: 200, gap: 9 })]);
const lines = text.trimEnd().split("\n");
const joined = (some) => `${some.join("\n")}\n`;
const results = ({ requests, skipped_lines, list }) => ({ requests, skipped_lines, list });

async function assertNoReplay(args, cause, options) {
  const result = await portreeve(["replay", ...args], options);
  assertRefused(result, cause);
  assert.equal(result.stdout, "");
}

describe("reading logs", () => {
  it("accounts for every request and visit", async () => {
    const summary = await replayText(text);
    const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
    const { wanted, unsure, unwanted } = summary.timeline;
    assert.deepEqual([summary.visits, summary.list.length], [151, 151]);
    assert.equal(summary.requests, lines.length);
    assert.equal(sum(summary.list.map(({ requests }) => requests)), lines.length);
    assert.equal(sum(summary.kinds.map(({ requests }) => requests)), lines.length);
    assert.equal(sum([...wanted, ...unsure, ...unwanted]), lines.length);
    assert.deepEqual(summary.warnings, []);
  });

  it("gives one result however the log was saved, rotated or passed", async () => {
    const expected = results(await replayText(text));
    const folder = temporaryFolder({
      "log.2.gz": gzipSync(joined(lines.slice(0, 300))),
      "log.1": joined(lines.slice(300, 700)),
      log: joined(lines.slice(700)),
      empty: "",
      windows: `\ufeff${lines.join("\r\n\r\n")}`,
      truncated: "\0".repeat(200000) + text,
      syslog: joined(lines.map((line) => `Mar  3 00:00:00 web nginx: ${line}`)),
    });
    const rotated = ["log.1", "empty", "log", "log.2.gz", "log"];
    for (const names of [rotated, ["windows"], ["truncated"], ["syslog"]]) {
      assert.deepEqual(results(await replayFiles(names, { cwd: folder })), expected);
    }
    assert.deepEqual(results(await replayFiles(["-"], { input: gzipSync(text) })), expected);
  });

  it("merges logs that cover the same time", async () => {
    const probes = lines.filter((line) => line.startsWith("2001:"));
    const halves = [0, 1].map((half) => joined(probes.filter((_, i) => i % 2 === half)));
    const summary = await replayFiles(halves.map((half) => temporaryFile("log", half)));
    assert.deepEqual(summary.list, (await replayText(joined(probes))).list);
  });

  it("puts lines in order, such as those of workers with buffers of their own", async () => {
    const worker = (line) => Number(/:(\d\d) \+0000/.exec(line)[1]) % 3;
    const buffered = [2, 0, 1].flatMap((n) => lines.filter((line) => worker(line) === n));
    const poll = { address: "192.0.2.1", agent: "Monitor/1", count: 70000, gap: 1 };
    const longAndOrderly = log.logOf([log.series({ ...poll, time: log.START - poll.count })]);
    for (const before of ["", longAndOrderly]) {
      const expected = results(await replayText(before + text));
      assert.deepEqual(results(await replayText(before + joined(buffered))), expected);
    }
  });

  it("follows long logs that were joined newest first, and says so", async () => {
    const path = (i) => ({ path: i % 1000 === 0 ? `/${"long".repeat(200)}` : "/" });
    const poll = { address: "192.0.2.1", agent: "Monitor/1", count: 40000, gap: 10 };
    const summary = await replayText(log.logOf([log.series(poll, path)]).repeat(2) + text);
    assert.match(summary.warnings[0], /runs back/);
    assert.equal(summary.requests, 80000 + lines.length);
    assert.equal(summary.verdicts.unwanted.visits, 1);
  });

  it("warns of a log that is named along with its copy", async () => {
    const cwd = temporaryFolder({ "log.1": text, "log.1.gz": gzipSync(text) });
    const { warnings } = await replayFiles(["log.1", "log.1.gz"], { cwd });
    assert.match(warnings[0], /log.1.gz seems a copy of log.1,/);
  });

  it("counts skipped lines, shows the first few, and takes binary requests", async () => {
    const binary = `192.0.2.9 - - [${log.localTime(log.START)}] "\\x16\\x03\x01" 400 0 "-" "-"`;
    const noise = ["starting \x1b[31mup", "x".repeat(300000), ...Array(8).fill("noise")];
    const file = temporaryFile("log", joined([...noise, binary, ...lines]));
    const summary = await replayFiles([file]);
    assert.deepEqual([summary.requests, summary.skipped_lines], [lines.length + 1, 10]);
    const numbers = summary.skipped.map(({ line }) => line);
    assert.deepEqual(numbers, [1, 2, 3, 4, 5]);
    const { stdout } = await portreeve(["replay", file]);
    assert.ok(stdout.includes("log:1: starting \\x1b[31mup"));
  });

  it("takes an nginx log_format", async () => {
    const line = ({ time, address, path, agent }) => `${time}|200|${address}|${path}|${agent}`;
    const file = temporaryFile("log", log.logOf([people], line));
    const format = "$msec|$status|$remote_addr|$request_uri|$http_user_agent";
    assert.equal((await replayFiles([file, "--format", format])).visits, 150);
    await assertNoReplay([file], /no line of .* can be read.*--format/);
    await assertNoReplay([file, "--format", "%h %t"], /lacks \$remote_addr/);
  });

  it("names the cause when it cannot go on", async () => {
    const cwd = temporaryFolder({
      good: text,
      empty: "",
      wide: Buffer.from(`\ufeff${text}`, "utf16le"),
      cut: gzipSync(text.repeat(3)).subarray(0, -2000),
      altered: gzipSync(text, { level: 0 }).fill("7", 500, 502),
      mac: lines.join("\r"),
      errors: "2025/03/03 12:00:00 [error] 7#7: out of luck\n",
      names: lines[0].replace(/^\S+/, "pc.example"),
      timeless: '{"remote_addr":"192.0.2.1","request":"GET / HTTP/1.1","status":200}',
      endless: "y\n".repeat(200000) + text,
      earlier: "a report",
    });
    await assertNoReplay(["good", "missing"], /cannot read missing/, { cwd });
    await assertNoReplay(["."], /is a folder/, { cwd });
    await assertNoReplay(["empty"], /is empty/, { cwd });
    await assertNoReplay(["wide"], /UTF-16/, { cwd });
    await assertNoReplay(["mac"], /CR alone/, { cwd });
    await assertNoReplay(["cut"], /cut short/, { cwd });
    await assertNoReplay(["altered"], /damaged.*not as it was written/, { cwd });
    await assertNoReplay(["good", "errors"], /errors .*an error log/, { cwd });
    await assertNoReplay(["names"], /do not begin with an IP address/, { cwd });
    await assertNoReplay(["timeless"], /JSON lacks the time/, { cwd });
    await assertNoReplay(["endless"], /100000 tried/, { cwd });
    await assertNoReplay(["good", "--visits", "a", "--report", "./a"], /its own file/, { cwd });
    await assertNoReplay(["cut", "--report", "earlier"], /cut short/, { cwd });
    assert.equal(readFileSync(join(cwd, "earlier"), "utf8"), "a report");
    await assertNoReplay(["good", "--report", "no/such/folder"], /cannot write/, { cwd });
    await assertNoReplay(["good", "--visits", "/dev/full"], /cannot write/, { cwd });
    await assertNoReplay(["-", "--visits", "good"], /would be overwritten/, { cwd, input: text });
    assert.equal(readFileSync(join(cwd, "good"), "utf8"), text);
  });

  it("may write over its own earlier output", async () => {
    const cwd = temporaryFolder({ log: text });
    for (const round of ["first", "second"]) {
      const args = ["replay", "log", "--visits", "visits", "--report", "report"];
      assert.equal((await portreeve(args, { cwd })).status, 0, round);
    }
    assert.equal(readFileSync(join(cwd, "visits"), "utf8").split("\n").length, 152);
    assert.equal(statSync(join(cwd, "visits")).mode & 0o077, 0);
    assert.equal(readFileSync(join(cwd, "report"), "utf8").split("<!doctype").length, 2);
  });

  it("notices proxies, and looks behind those that it is told to trust", async () => {
    const from = (peer, tail = () => "") =>
      log.logOf([people], (one) => log.combinedLine({ ...one, address: peer(one) }) + tail(one));
    const edge = ({ address }) =>
      `198.${18 + (address.length % 2)}.${address.split(".", 3).slice(1).join(".")}`;
    assert.match((await replayText(from(edge))).warnings[0], /CDN/);
    assert.match((await replayText(from(() => "172.18.0.2"))).warnings[0], /private/);
    const forwarded = from(edge, ({ address }) => ` "192.0.2.66, ${address}"`);
    assert.match((await replayText(forwarded)).warnings[0], /--trust-proxy/);
    const trusting = await replayText(forwarded, ["--trust-proxy", "198.18.0.0/15"]);
    assert.deepEqual(results(trusting), results(await replayText(log.logOf([people]))));
    assert.deepEqual(trusting.warnings, []);
  });

  it("applies a configuration's sites and rules", async () => {
    const config =
      'site "wiki.example" {\n aliases = {"*.wiki.example"}\n deny = {"240.0.0.0/4"}\n}';
    const hosts = ["WWW.wiki.example:443", "other.example"];
    const both = joined(hosts.map((host) => `${host} ${log.combinedLine(people[0])}`));
    const { list } = await replayText(both, ["--config", temporaryFile("conf", config)]);
    const found = list.map(({ site, restricted }) => `${site} ${restricted}`);
    assert.deepEqual(found.sort(), [" 0", "wiki.example 1"]);
  });
});

describe("the report", () => {
  it("draws the traffic, loads nothing, and keeps log text as text", async () => {
    const agent = "</td><script>document.title='x'</script><img src=//a.invalid> \x1b[2J{{files}}";
    const hostile = log.scanner({ address: "192.0.2.9", count: 300, gap: 1, agent });
    const folder = temporaryFolder({ "<b>.log": `<i>noise\n${log.logOf([people, hostile])}` });
    const args = ["replay", "<b>.log", "--report", "report.html"];
    assert.ok(!(await portreeve(args, { cwd: folder })).stdout.includes("\x1b"));
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      const fetched = [];
      page.on("request", (request) => fetched.push(request.url()));
      await page.goto(`file://${folder}/report.html`);
      const shown = await page.innerText("body");
      for (const part of [agent.replace("\x1b", "\\x1b"), "<b>.log", "<i>noise", "estimates"]) {
        assert.ok(shown.includes(part), part);
      }
      assert.equal(await page.locator("script, img").count(), 0);
      assert.ok(await page.locator("rect.unwanted").first().isVisible());
      assert.equal(fetched.length, 1);
    } finally {
      await browser.close();
    }
  });
});

describe("a warm start", () => {
  it("hands the live filter what was learnt, and keeps off a folder in use", async () => {
    const state = join(temporaryFolder(), "state");
    const time = Math.floor(Date.now() / 1000) - 600;
    const random = log.seeded(2);
    const swarm = log.swarm({ first: 0, count: 6000, gap: 0.1, time, random, agent: "Grab/1" });
    const file = temporaryFile("log", log.logOf([swarm]));
    await portreeveJson(["replay", file, "--state", state]);
    const server = await startServe({ state });
    try {
      assert.equal((await server.command("status")).alarms.length, 1);
      await assertNoReplay([file, "--state", state], /locked by a running Portreeve/);
    } finally {
      await server.stop();
    }
  });
});
