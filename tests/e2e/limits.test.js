// Past each stated limit on size comes a clear refusal, in little memory and time.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { request } from "../support/client.js";
import { temporaryFile, temporaryFolder } from "../support/files.js";
import { curlHeaders } from "../support/headers.js";
import { reply, startOrigin } from "../support/origin.js";
import { startPatrol } from "../support/patrol.js";
import { portreeve } from "../support/portreeve.js";
import { output } from "../support/processes.js";
import { serveDuring } from "../support/serve.js";

const [KIB, MIB] = [1 << 10, 1 << 20];
const caps = [`--data=${256 * MIB}`, "--cpu=10", "--core=0"];
const LOG_LINE = '192.0.2.7 - - [03/Mar/2025:13:00:00 +0100] "GET / HTTP/1.1" 200 1 "-" "Tool/1"\n';

const capped = (args) => portreeve(args, { caps });
const checkConfig = (text) => ["check-config", temporaryFile("portreeve.conf", text)];
const replay = (...args) => ["replay", temporaryFile("access.log", LOG_LINE), ...args];
const trace = (path) => ["sim", "patrol", "--trace", path];
const numbered = (count, text) => Array.from({ length: count }, (_, index) => text(index));

/** A file of a terabyte that takes no room, and would take long to read. */
function hugeFile(start = "") {
  const path = temporaryFile("huge", start);
  truncateSync(path, 2 ** 40);
  return path;
}

const REFUSED = {
  "a config file": [() => ["check-config", hugeFile()], /too large.*8192 KiB/],
  "a config file without end": [() => ["check-config", "/dev/zero"], /too large/],
  "a range file": [() => checkConfig(`trust_proxy_files = ${hugeFile()}`), /too large.*16384 KiB/],
  "a page template": [() => checkConfig(`page_template = ${hugeFile()}`), /too large.*64 KiB/],
  "a password file": [
    () => checkConfig(`redis = redis://127.0.0.1\nredis_password_file = ${hugeFile()}`),
    /too large.*4 KiB/,
  ],
  "a path": [() => checkConfig(`exempt = /${"a".repeat(127)}`), /127/],
  "a list of paths": [() => checkConfig(`exempt = {${numbered(1025, (n) => `/${n}`)}}`), /1,?024/],
  "a list of networks": [
    () => {
      const addresses = numbered(262_145, (n) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`);
      const ranges = temporaryFile("ranges.txt", addresses.join("\n"));
      return checkConfig(`crawler tide { ranges = ${ranges} }`);
    },
    /262,?144/,
  ],
  "a log format": [() => replay("--format", "x".repeat(4097)), /longer than 4096 bytes/],
  "a log format's variables": [() => replay("--format", "$a ".repeat(97)), /more than 96/],
  "a trace": [() => trace(hugeFile("tick,component\n")), /larger than 256 MiB/],
  "a trace's row": [
    () => trace(temporaryFile("trace.csv", `tick,component\n1,"${"x".repeat(2 * MIB)}`)),
    /at most .* 1048576 bytes/,
  ],
};

describe("past its limit", { concurrency: 2 }, () => {
  for (const [name, [command, message]] of Object.entries(REFUSED)) {
    it(`${name} is refused in one line`, async () => {
      const { status, stderr } = await capped(command());
      assert.ok(status === 1 || status === 2, `status ${status}: ${stderr}`);
      assert.match(stderr, message);
      assert.match(stderr, /^.{1,400}\n$/);
    });
  }

  it("a log's line of 300 MiB is skipped, and the next is read", async () => {
    const line = Array(300).fill(gzipSync(Buffer.alloc(MIB, "x")));
    const log = Buffer.concat([gzipSync(LOG_LINE), ...line, gzipSync(`\n${LOG_LINE}`)]);
    const { stdout, stderr } = await capped(["replay", "--json", temporaryFile("log.gz", log)]);
    const { requests, skipped_lines } = JSON.parse(stdout || assert.fail(stderr));
    assert.deepEqual([requests, skipped_lines], [2, 1]);
  });

  it("a request's line and headers, and a response's, are refused with a status", async (t) => {
    const origin = await startOrigin(
      ({ url }, response) =>
        reply(response, 200, "text/plain", "", { Padding: "x".repeat(Number(url.slice(1, 7))) }),
      { maxHeaderSize: MIB },
    );
    t.after(() => origin.stop());
    const server = await serveDuring(t, { upstream: origin.url, caps });
    const statusOf = async (path, Cookie) => {
      const options = { headers: { ...curlHeaders(), Cookie }, maxHeaderSize: MIB };
      return (await request(server.url + path, options)).status;
    };
    for (const [size, ...expected] of [
      [63 * KIB, 200, 200, 200],
      [65 * KIB, 414, 400, 502],
    ]) {
      const statuses = [
        await statusOf(`/${"0".repeat(size)}`),
        await statusOf("/0", "a=b;".repeat(size / 4)),
        await statusOf(`/${size}`),
      ];
      assert.deepEqual(statuses, expected);
    }
  });

  it("a page, a list of sums or a folder is never called clean, and status says why", async (t) => {
    const page = { text: "<title>Shop</title>" };
    const origin = await startOrigin((_, response) => reply(response, 200, "text/html", page.text));
    t.after(() => origin.stop());
    const sums = temporaryFile("sums", "");
    const [plain, deep] = [temporaryFolder({ a: "" }), temporaryFolder({ a: "" })];
    const patrol = await startPatrol(
      t,
      `patrol_tick = 1h
       component shop { pages = {"${origin.url}/"} }
       component deep { path = ${deep} }
       component vouched { path = ${plain} checksums = ${sums} }`,
      { caps },
    );
    const troubleOf = async (name) => {
      const component = await patrol.probe(name);
      assert.equal(component.state, "unknown", JSON.stringify(component));
      return JSON.stringify(component);
    };
    page.text = "x".repeat(4 * MIB + 1);
    assert.match(await troubleOf("shop"), /larger than 4194304 bytes/);
    truncateSync(sums, 2 ** 40);
    assert.match(await troubleOf("vouched"), /too large.*65536 KiB/);
    await output("mkdir", ["-p", `${deep}/${"d/".repeat(130)}`]);
    assert.match((await patrol.probe("deep")).notes.files, /nested too deeply/);
  });
});
