// The life of an incident, and of the patrol itself.
import assert from "node:assert/strict";
import { chownSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { adminApi } from "../support/admin.js";
import { request } from "../support/client.js";
import { startDokuWiki } from "../support/dokuwiki.js";
import { query } from "../support/faults.js";
import { temporaryFile, temporaryFolder, writeFiles } from "../support/files.js";
import { holdLock } from "../support/locks.js";
import { reply, startOrigin } from "../support/origin.js";
import {
  describeFindings,
  linesOf,
  operate,
  script,
  siteFolders,
  startPatrol,
} from "../support/patrol.js";
import { portreeve, portreeveJson } from "../support/portreeve.js";
import { descendants, isAlive } from "../support/processes.js";
import { serveDuring } from "../support/serve.js";
import { until } from "../support/wait.js";

const sites = (root, more = "", tick = "50ms") =>
  `patrol_tick = ${tick}\ncomponent sites { path = "${root}/*" ${more} }`;
const kinds = (events) => events.map(({ event }) => event);

test("cases 32 and 33: a finding is one incident until one command accepts it", async (t) => {
  const root = siteFolders(3);
  const patrol = await startPatrol(t, sites(root, `ignore = {"*.log"}`));
  writeFiles(root, { "site1.test/up/x.php": "marker", "site1.test/error.log": "" });
  const [first] = await patrol.events(1);
  assert.equal(first.component, "site1.test");
  assert.deepEqual(describeFindings(first), ["added up/x.php"]);
  assert.equal((await patrol.probe("site1.test")).incident.id, first.incident);

  rmSync(join(root, "site1.test/name.txt"));
  const [, second] = await patrol.events(2);
  assert.equal(second.incident, first.incident);
  assert.deepEqual(describeFindings(second), ["added up/x.php", "removed name.txt"]);
  assert.match((await patrol.run()).stdout, /finding .* site1\.test {2}\(incident 1\)/);
  assert.match((await patrol.run("incidents", "1")).stdout, /files +removed +name\.txt/);
  const { warnings } = await portreeveJson(["status", "--state", patrol.state]);
  assert.ok(warnings.some(({ name }) => name === "patrol"));
  const metrics = await request(`${patrol.adminUrl}/metrics`);
  assert.match(metrics.text, /^portreeve_patrol_open_incidents 1$/m);

  const [accepted] = (await patrol.command("accept", "site1.test")).components;
  assert.deepEqual([accepted.state, accepted.incident.state], ["clean", "accepted"]);
  assert.deepEqual((await patrol.command("incidents")).incidents, []);
  assert.deepEqual(kinds(await patrol.events()), ["finding", "finding_changed"]);
  assert.deepEqual(readdirSync(join(root, "site0.test")), ["index.php", "name.txt"]);
  const { uid, mode } = statSync(join(patrol.state, "baselines"));
  assert.deepEqual([uid, mode & 0o777], [process.getuid(), 0o700]);
});

test("a change that is accepted before a probe meets it is neither sent nor repaired", async (t) => {
  const root = siteFolders(4);
  const patrol = await startPatrol(t, sites(root, `repair = ${script(`rm "$0/new.php"`)}`, "1h"));
  await patrol.command("probe", "--all");
  writeFiles(root, { "site0.test/new.php": "a", "site2.test/new.php": "b" });
  const { components } = await patrol.command("accept", "site*");
  assert.deepEqual(
    components.map(({ incident }) => incident?.state),
    ["accepted", undefined, "accepted", undefined],
  );
  assert.deepEqual(await patrol.events(), []);
  assert.ok(statSync(join(root, "site0.test/new.php")));
});

test("a repair is confirmed by a probe, and one that does not help is not repeated", async (t) => {
  const root = siteFolders(2);
  const log = join(temporaryFolder(), "repairs");
  const repair = script(`echo "$0" >> ${log}; rm "$0/x.php"`);
  const patrol = await startPatrol(t, sites(root, `repair = ${repair}`, "1h"));
  writeFiles(root, { "site0.test/x.php": "marker", "site1.test/y.php": "marker" });
  const repaired = await patrol.probe("site0.test");
  assert.deepEqual([repaired.state, repaired.incident.state], ["clean", "repaired"]);
  await patrol.probe("site1.test");
  const { incident } = await patrol.probe("site1.test");
  assert.equal(incident.state, "open");
  assert.match(incident.repair, /^exit status 1: rm: /);
  assert.deepEqual(linesOf(log), [join(root, "site0.test"), join(root, "site1.test")]);
  assert.deepEqual(kinds(await patrol.events(3)).sort(), ["finding", "finding", "repair_failed"]);
});

test("components join and leave on reload, and a broken config changes nothing", async (t) => {
  const root = siteFolders(3);
  const patrol = await startPatrol(t, sites(root));
  const names = ({ components }) => components.map(({ name }) => name);
  writeFiles(root, { "site0.test/x.php": "marker", "a b;$(c)/index.php": "" });
  await patrol.events(1);
  rmSync(join(root, "site0.test"), { recursive: true });
  patrol.reload(sites(root));
  const status = await patrol.statusWhen("the newcomer", (s) => s.states.clean === 3);
  assert.deepEqual(names(status), ["a b;$(c)", "site1.test", "site2.test"]);
  assert.equal((await patrol.command("incidents", "1")).state, "left");

  patrol.reload(sites(root, "cost = -1"));
  const refused = await patrol.statusWhen("the refusal", ({ trouble }) => trouble);
  assert.match(refused.trouble, /portreeve\.conf:2: cost/);
  assert.equal((await patrol.probe("a b;$(c)")).state, "clean");
});

test("a site keeps its baseline under a new name, and none leaves in silence", async (t) => {
  const root = siteFolders(2);
  const patrol = await startPatrol(t, sites(root));
  writeFiles(root, { "site0.test/x.php": "marker" });
  await patrol.events(1);
  patrol.reload(`${sites(root)}\ncomponent shop { path = "${root}/site0.test" }`);
  await patrol.events(3);
  await patrol.daemon.stop();
  patrol.configure(sites(root));
  rmSync(join(root, "site0.test"), { recursive: true });
  await patrol.start();
  const events = await patrol.events(4);
  assert.deepEqual(
    events.map((each) => `${each.event} ${each.component}: ${describeFindings(each)}`),
    [
      "finding site0.test: added x.php",
      "component_left site0.test: added x.php",
      "finding shop: added x.php",
      "component_left shop: added x.php",
    ],
  );
});

/** A daemon that is killed before it has noted a delivery repeats it. */
const delivered = ({ state }) =>
  until(
    "an empty backlog",
    async () => (await query(join(state, "filter.db"), "SELECT * FROM backlog")) === "",
  );

test("baselines, incidents and counts survive kill -9, and no process does", async (t) => {
  const root = siteFolders(3);
  const patrol = await startPatrol(t, sites(root));
  writeFiles(root, { "site0.test/x.php": "marker" });
  await patrol.events(1);
  await delivered(patrol);
  const before = await patrol.command();
  const processes = descendants(patrol.daemon.pid);
  await patrol.daemon.stop("SIGKILL");
  await until("the runner to end", () => !processes.some(({ pid }) => isAlive(pid)));
  assert.equal((await patrol.command()).running, false);
  assert.match((await patrol.run("accept", "--all")).stderr, /not running/);

  writeFiles(root, { "site2.test/index.php": "while it was down" });
  await patrol.start();
  await patrol.events(2);
  assert.equal((await patrol.probe("site0.test")).incident.id, 1);
  const events = await patrol.events();
  assert.deepEqual(events.map(describeFindings), [["added x.php"], ["changed index.php"]]);
  assert.ok((await patrol.command()).ticks > before.ticks);
});

test("a repair outlives a restart, and is confirmed and not run again", async (t) => {
  const root = siteFolders(1);
  const [log, gate] = ["log", "gate"].map((name) => join(temporaryFolder(), name));
  const repair = script(`echo >> ${log}; until test -e ${gate}; do sleep 0.1; done; rm "$0/x"`);
  const patrol = await startPatrol(t, sites(root, `repair = ${repair} repair_timeout = 1m`));
  writeFiles(root, { "site0.test/x": "marker" });
  await until("the repair", () => linesOf(log).length > 0);
  process.kill(patrol.daemon.pid, "SIGKILL");
  await until("the daemon to end", () => !isAlive(patrol.daemon.pid));
  await patrol.start();
  writeFileSync(gate, "");
  await patrol.statusWhen("the confirmation", ({ open_incidents }) => open_incidents === 0);
  assert.equal((await patrol.command("incidents", "1")).state, "repaired");
  assert.equal(linesOf(log).length, 1);
});

test("a damaged baseline is reported, never replaced unasked, and can be accepted", async (t) => {
  const patrol = await startPatrol(t, sites(siteFolders(1), "", "1h"));
  const folder = join(patrol.state, "baselines");
  const name = readdirSync(folder).find((each) => !each.includes("."));
  writeFileSync(join(folder, name), '{"index.php": "f 06');
  assert.match((await patrol.probe("site0.test")).incident.findings[0].kind, /damaged/);
  assert.equal((await patrol.command("accept", "--all")).components[0].state, "clean");
});

test("probes run as the folder's owner", { skip: process.getuid() !== 0 }, async (t) => {
  const root = siteFolders(1);
  chownSync(join(root, "site0.test"), 4001, 4002);
  const report = script(`echo $(id -u) $(id -G) $(nice) $(env | cut -d= -f1 | sort); exit 1`);
  const config = `${sites(root, "commands = {who}")}\ncommand who { run = ${report} }`;
  const patrol = await startPatrol(t, config);
  const { notes } = await patrol.probe("site0.test");
  assert.equal(notes.who, "exit status 1: 4001 4002 19 HOME LANG PATH PWD");
});

const named = (pid, wanted) => descendants(pid).find(({ name }) => name === wanted)?.pid;
const spareOf = (runner) => until("a spare", () => named(runner, "portreeve-spare"));
const warningsOf = async ({ state }) =>
  JSON.stringify(
    JSON.parse((await portreeve(["status", "--json", "--state", state])).stdout).warnings,
  );

test("a killed runner is replaced, each time, and the probe that it ran fails", async (t) => {
  const root = siteFolders(1);
  const [log, gate] = ["log", "gate"].map((name) => join(temporaryFolder(), name));
  const wait = script(`echo >> ${log}; until test -e ${gate}; do sleep 0.1; done`);
  const patrol = await startPatrol(t, sites(root, "", "1h"));
  patrol.reload(
    `component slow { path = ${root} commands = {wait} } command wait { run = ${wait} }`,
  );
  await patrol.statusWhen("the reload", ({ components }) => components[0].name === "slow");
  const probed = patrol.probe("slow");
  await until("the probe", () => linesOf(log).length > 0);
  const runner = named(patrol.daemon.pid, "portreeve-run");
  const spare = await spareOf(runner);
  process.kill(runner, "SIGKILL");
  assert.match((await patrol.events(1))[0].text, /runner was killed and has been replaced/);
  assert.match(await warningsOf(patrol), /has been replaced/);
  writeFileSync(gate, "");
  await probed;

  const second = await spareOf(spare);
  process.kill(second, "SIGKILL");
  await until(
    "another spare",
    () => ![second, undefined].includes(named(spare, "portreeve-spare")),
  );
  const third = await spareOf(spare);
  process.kill(spare, "SIGKILL");
  const fourth = await spareOf(third);
  writeFiles(root, { "x.php": "marker" });
  await until("the finding", async () => (await patrol.probe("slow")).state === "finding");
  await patrol.daemon.stop();
  await until("both to end", () => !isAlive(third) && !isAlive(fourth));
});

test("the loss of both runner and spare is announced", async (t) => {
  const patrol = await startPatrol(t, sites(siteFolders(1), "", "1h"));
  const runner = named(patrol.daemon.pid, "portreeve-run");
  const spare = await spareOf(runner);
  process.kill(runner, "SIGSTOP");
  [spare, runner].forEach((pid) => process.kill(pid, "SIGKILL"));
  assert.match((await patrol.events(1))[0].text, /have ended, so nothing is probed/);
  assert.equal((await patrol.command()).running, false);
});

test("a locked ledger is waited for and named, also at a start, and loses no finding", async (t) => {
  const root = siteFolders(1);
  const patrol = await startPatrol(t, sites(root));
  const release = await holdLock(t, join(patrol.state, "patrol.db"));
  writeFiles(root, { "site0.test/x.php": "marker" });
  assert.match((await patrol.events(1))[0].text, /keeps patrol\.db locked/);
  assert.match(await warningsOf(patrol), /keeps patrol\.db locked/);
  await delivered(patrol);
  await patrol.daemon.stop("SIGKILL");
  await patrol.start();
  release();
  assert.deepEqual(describeFindings((await patrol.events(2))[1]), ["added x.php"]);
  assert.doesNotMatch(await warningsOf(patrol), /locked/);
});

test("a click on the dashboard is soon refused while the ledger is locked", async (t) => {
  const patrol = await startPatrol(t, sites(siteFolders(1)));
  const api = await adminApi({ command: (name) => portreeveJson([name, "--state", patrol.state]) });
  await holdLock(t, join(patrol.state, "patrol.db"));
  const waits = [];
  for (let click = 0; click < 2; click++) {
    const began = performance.now();
    assert.match((await api("probe", { subject: "site0.test" })).error, /another process holds it/);
    waits.push(performance.now() - began);
  }
  assert.ok(Math.min(...waits) < 3000, "a command waits that long, but the daemon must not");
});

test("the page probe finds an injection and a redirect, and takes an outage for neither", async (t) => {
  const page = { status: 200, extra: "" };
  const origin = await startOrigin(({ url }, response) =>
    url === "/"
      ? reply(response, 302, "text/html", "", { Location: page.location ?? "/home" })
      : reply(response, page.status, "text/html", `<title>Shop</title>${Date.now()}${page.extra}`),
  );
  t.after(() => origin.stop());
  const patrol = await startPatrol(
    t,
    `patrol_tick = 1h
     component shop.test { pages = {"http://{name}/"} page_address = "127.0.0.1:${origin.port}" }`,
  );
  assert.equal((await patrol.probe("shop.test")).state, "clean");
  page.status = 503;
  const outage = await patrol.probe("shop.test");
  assert.deepEqual([outage.state, outage.incident], ["unknown", null]);
  Object.assign(page, { status: 200, extra: "<script src=//other.test/a.js></script>" });
  const injected = await patrol.probe("shop.test");
  assert.deepEqual(describeFindings(injected.incident), ["script //other.test/a.js"]);
  page.location = "http://other.test/";
  const redirected = await patrol.probe("shop.test");
  assert.deepEqual(describeFindings(redirected.incident), ["redirect other.test"]);
  assert.ok(origin.requests.every(({ headers }) => headers.host === "shop.test"));
});

test("the page probe reads a redirect as a browser does, and names stray bytes", async (t) => {
  const page = { location: "/home", tail: "" };
  const origin = await startOrigin(({ url }, response) => {
    const body = Buffer.concat([gzipSync("<title>Shop</title>"), Buffer.from(page.tail)]);
    return url === "/"
      ? reply(response, 302, "text/html", "", { Location: page.location })
      : reply(response, 200, "text/html", body, { "Content-Encoding": "gzip" });
  });
  t.after(() => origin.stop());
  const patrol = await startPatrol(
    t,
    `patrol_tick = 1h
     component shop.test { pages = {"http://{name}/"} page_address = "127.0.0.1:${origin.port}" }`,
  );
  for (const [location, path] of [
    ["/front page?a=%20", "/front%20page?a=%20"],
    ["http://shop.test\\@other.test/", "/@other.test/"],
  ]) {
    page.location = location;
    assert.equal((await patrol.probe("shop.test")).state, "clean", location);
    const { url, headers } = origin.requests.at(-1);
    assert.deepEqual([headers.host, url], ["shop.test", path]);
  }
  page.tail = "more";
  assert.match(JSON.stringify(await patrol.probe("shop.test")), /stray bytes/);
  page.location = "/\\other.test/";
  const { incident } = await patrol.probe("shop.test");
  assert.deepEqual(describeFindings(incident), ["redirect other.test"]);
});

test("editing a real wiki's page is no finding, and injecting into it is", async (t) => {
  const wiki = await startDokuWiki({ pages: 3, workers: 1 });
  t.after(() => wiki.stop());
  const pages = `pages = {"${wiki.url}/doku.php?id=start&purge=true"}`;
  const patrol = await startPatrol(t, `patrol_tick = 1h component wiki { ${pages} }`);
  const text = "====== Moorings ======\n\n^ Berth ^ Fee ^\n| One | Two |\n\n[[https://other.test]]";
  writeFileSync(wiki.pageFile("start"), text);
  assert.equal((await patrol.probe("wiki")).state, "clean");
  const footer = join(wiki.pageFile("start"), "../../../conf/footer.html");
  writeFileSync(footer, "<iframe src=//other.test/ hidden></iframe>");
  const { incident } = await patrol.probe("wiki");
  assert.deepEqual(describeFindings(incident), ["frame //other.test/"]);
});

test("serve takes new components on reload, and keeps its own over a bad one", async (t) => {
  const root = siteFolders(1);
  const file = temporaryFile("portreeve.conf", sites(root));
  const server = await serveDuring(t, { args: ["--config", file] });
  const patrol = operate(server.state);
  writeFileSync(file, sites(root, "user = no-such-user"));
  process.kill(server.pid, "SIGHUP");
  await until("the refusal", () => /stays in force.*:2: component/.test(server.stderr));
  writeFiles(root, { "new.test/index.php": "" });
  writeFileSync(file, sites(root));
  process.kill(server.pid, "SIGHUP");
  await patrol.statusWhen("both to be probed", ({ states }) => states.clean === 2);
});

test("a mistaken command gets one line and changes nothing", async (t) => {
  const patrol = await startPatrol(t, sites(siteFolders(1)));
  for (const [args, message] of [
    [["accept"], /say which components/],
    [["accept", "site0.test", "typo"], /no component 'typo'/],
    [["accept", "--update", "7"], /no open update 7/],
    [["incidents", "x"], /no incident 'x'/],
    [["frobnicate"], /unknown action/],
  ]) {
    const { status, stdout, stderr } = await patrol.run(...args);
    assert.deepEqual([status, stdout, stderr.split("\n").length], [1, "", 2]);
    assert.match(stderr, message);
  }
});
