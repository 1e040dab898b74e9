// Many sites that change at once.
import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { temporaryFolder, writeFiles } from "../support/files.js";
import { startOrigin } from "../support/origin.js";
import {
  describeFindings,
  linesOf,
  script,
  siteFolders,
  siteName,
  startPatrol,
} from "../support/patrol.js";
import { output } from "../support/processes.js";

const RELEASE = { "index.php": "version 2", "lib/new.php": "new" };

function install(root, count, files = RELEASE) {
  for (let index = 0; index < count; index++) {
    writeFiles(join(root, siteName(index)), files);
  }
}

/** After the first tick, probes run only when asked for. */
async function startWithRepair(t, root, more = "") {
  const log = join(temporaryFolder(), "repairs");
  const repair = script(`basename "$0" >> ${log}; rm -f "$0/x.php"`);
  const patrol = await startPatrol(
    t,
    `patrol_tick = 1h patrol_budget = 4
     component sites { path = "${root}/*" repair = ${repair} ${more} }`,
  );
  return Object.assign(patrol, { repairs: () => linesOf(log) });
}

test("an update of 300 sites is one notification, no repair, and one command", async (t) => {
  const root = siteFolders(302);
  const patrol = await startWithRepair(t, root);
  install(root, 301);
  writeFiles(root, { "site300.test/x.php": "marker" });
  await patrol.probe("site150.test");
  const [notice] = await patrol.events(1);
  assert.equal(notice.event, "mass_update");
  assert.deepEqual(describeFindings(notice), ["added lib/new.php", "changed index.php"]);

  await patrol.command("probe", "site[123]*");
  const [, odd, ...rest] = await patrol.events(2);
  assert.deepEqual([odd.component, odd.repair, rest], ["site300.test", "suspended", []]);
  assert.deepEqual(patrol.repairs(), []);
  assert.match((await patrol.run()).stdout, /changed alike; repairs wait for .*--update 1/);

  await patrol.command("accept", "--update", `${notice.update}`);
  await patrol.command("probe", "site[4-9]*");
  const status = await patrol.command();
  assert.deepEqual([status.open_incidents, status.repairs_suspended], [1, false]);
  assert.deepEqual([(await patrol.events()).length, patrol.repairs()], [2, []]);
  await patrol.probe("site300.test");
  assert.deepEqual(patrol.repairs(), ["site300.test"]);

  install(root, 1, { "index.php": "version 1" });
  assert.equal((await patrol.probe("site0.test")).state, "finding");
});

test("too few alike to be an update are each announced and repaired", async (t) => {
  const root = siteFolders(5);
  const patrol = await startWithRepair(t, root);
  install(root, 2, { "x.php": "marker" });
  await patrol.probe("site0.test");
  const events = await patrol.events(2);
  assert.deepEqual(events.map(({ component }) => component).sort(), ["site0.test", "site1.test"]);
  await patrol.statusWhen("the repairs", ({ open_incidents }) => open_incidents === 0);
  assert.equal(patrol.repairs().length, 2);
});

test("a break-in that looks like an update is repaired when the operator says so", async (t) => {
  const root = siteFolders(5);
  const patrol = await startWithRepair(t, root);
  install(root, 4, { "x.php": "marker" });
  await patrol.command("probe", "--all");
  assert.ok(existsSync(join(root, "site0.test/x.php")));
  const { components } = await patrol.command("repair", "--update", "1");
  assert.deepEqual(
    components.map(({ incident }) => incident.state),
    Array(4).fill("repaired"),
  );
  assert.deepEqual((await patrol.command()).updates, []);
  assert.equal((await patrol.events(1)).length, 1);
});

test("files that match the operator's checksums are no finding", async (t) => {
  const root = siteFolders(3);
  const lists = temporaryFolder();
  const patrol = await startWithRepair(t, root, `checksums = {"${lists}/*.sha256"}`);
  const sums = await output("sha256sum", Object.keys(RELEASE), { cwd: temporaryFolder(RELEASE) });
  writeFileSync(join(lists, "2.sha256"), sums);
  install(root, 3);
  writeFiles(root, { "site2.test/lib/new.php": "tampered" });
  const { components } = await patrol.command("probe", "--all");
  assert.deepEqual(
    components.map(({ incident }) => incident && describeFindings(incident)),
    [null, null, ["added lib/new.php"]],
  );
});

test("links to one site are one component, so its break-in is no update", async (t) => {
  const root = siteFolders(2);
  symlinkSync("site0.test", join(root, "alias.test"));
  symlinkSync("site0.test", join(root, "other.test"));
  const patrol = await startWithRepair(t, root);
  writeFiles(root, { "site0.test/x.php": "marker" });
  const { components } = await patrol.command("probe", "--all");
  assert.deepEqual(
    components.map(({ name }) => name),
    ["site0.test", "site1.test"],
  );
  assert.deepEqual(
    components[0].sites,
    ["site0.test", "alias.test", "other.test"].flatMap((name) => [name, `www.${name}`]),
  );
  assert.deepEqual(patrol.repairs(), ["site0.test"]);
});

test("an update that pages or a command show is one notification too", async (t) => {
  let release = 1;
  const origin = await startOrigin((request, response) => {
    const added = release > 1 ? '<script src="https://cdn.example/new.js"></script>' : "";
    response.writeHead(200, { "Content-Type": "text/html" }).end(`<title>Site</title>${added}`);
  });
  t.after(() => origin.stop());
  const [pages, scanned, log] = [siteFolders(5), temporaryFolder(), temporaryFolder()];
  writeFiles(scanned, { "a/x": "", "b/x": "", "c/x": "", "d/x": "" });
  const repair = `repair = ${script(`echo "$0" >> ${log}/repairs`)}`;
  const patrol = await startPatrol(
    t,
    `patrol_tick = 1h patrol_budget = 2
     command scan { run = ${script(`test -e ${log}/rules || exit 0; echo outdated; exit 2`)} }
     component pages { path = "${pages}/*" pages = {"${origin.url}/{name}"} ${repair} }
     component scanned { path = "${scanned}/*" commands = {scan} ${repair} }`,
  );
  release = 2;
  await patrol.probe("site4.test");
  await patrol.statusWhen("the witnesses", ({ open_incidents }) => open_incidents >= 4);
  writeFiles(log, { rules: "" });
  await patrol.probe("d");
  assert.deepEqual(
    (await patrol.events(2)).map(({ event }) => event),
    ["mass_update", "mass_update"],
  );
  assert.deepEqual(linesOf(join(log, "repairs")), []);
});

test("removed baselines are made again, and the operator is told, also after a stop", async (t) => {
  const patrol = await startWithRepair(t, siteFolders(2));
  const folder = join(patrol.state, "baselines");
  rmSync(folder, { recursive: true });
  assert.equal((await patrol.command("probe", "--all")).components[0].state, "clean");
  assert.match((await patrol.events(1))[0].text, /a baseline of site.\.test was removed/);

  await patrol.daemon.stop();
  const baseline = readdirSync(folder).find((name) => !name.includes("."));
  rmSync(join(folder, baseline));
  await patrol.start();
  await patrol.statusWhen("the loss", ({ trouble }) => /was removed/.test(trouble));
  assert.match((await patrol.events(2))[1].text, /was removed/);
});
