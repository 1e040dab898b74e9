// The state folder of every release so far opens whole, and a later one's is left alone.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chownSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { fakeClock, query } from "../support/faults.js";
import { temporaryFolder } from "../support/files.js";
import { askOfState, fixturesFolder, scrapeFixture, serveFixture } from "../support/fixture.js";
import { describeFindings, operate } from "../support/patrol.js";
import { portreeveJson } from "../support/portreeve.js";
import { output } from "../support/processes.js";
import { until } from "../support/wait.js";

const NOBODY = 65534;
const STORES = ["filter.db", "patrol.db"];
const archives = readdirSync(fixturesFolder);

/** Makes it as if the site had always been here. A baseline is named by the digest of its path. */
function moveSite(from, to) {
  const baseline = (folder) =>
    join(to, "state/baselines", createHash("sha256").update(`${folder}/site`).digest("hex"));
  renameSync(baseline(from), baseline(to));
  const config = join(to, "portreeve.conf");
  writeFileSync(config, readFileSync(config, "utf8").replace(from, to));
}

async function unpack(archive) {
  const folder = temporaryFolder();
  await output("tar", ["-xpzf", join(fixturesFolder, archive), "--no-same-owner", "-C", folder]);
  const state = join(folder, "state");
  if (process.getuid() === 0) {
    const daemons = readdirSync(state).filter((name) => name !== "baselines");
    [".", ...daemons].forEach((name) => chownSync(join(state, name), NOBODY, NOBODY));
  }
  const record = JSON.parse(readFileSync(join(folder, "said.json")));
  moveSite(record.folder, folder);
  return { ...record, folder, state };
}

describe("a state folder", { concurrency: true }, () => {
  for (const archive of archives) {
    it(`from ${archive} opens whole`, async (t) => {
      const { folder, state, time, said } = await unpack(archive);
      assert.ok(Object.values(said).every((answer) => answer.length > 0));
      // The date is set back to when it was written, or its visits and its alarm would have ended.
      const clock = fakeClock(Math.ceil((time - Date.now()) / 1000));
      writeFileSync(join(folder, "portreeve.conf"), clock.config, { flag: "a" });
      const server = await serveFixture(folder, clock.env);
      t.after(() => server.stop());
      const command = (...words) => portreeveJson([...words, "--state", state], { env: clock.env });
      assert.deepEqual(await askOfState({ command }), said);
      assert.doesNotMatch(server.stderr, /damaged/);

      const swarm = scrapeFixture(server);
      await until("a hundred requests", () => swarm.outcomes.length >= 100);
      await swarm.stop();
      assert.ok(swarm.shareAdmitted(0) < 0.3, "the swarm must be known from its first request");

      writeFileSync(join(folder, "site/index.html"), "defaced");
      const { incident } = await operate(state).probe("site");
      // Another user who unpacks the site becomes its owner.
      const findings = incident.findings.filter(({ kind }) => kind !== "owner");
      assert.deepEqual(describeFindings({ findings }).sort(), [
        "added shell.php",
        "changed index.html",
      ]);
    });
  }

  for (const store of STORES) {
    it(`whose ${store} is of a newer schema is refused untouched`, async () => {
      const { folder, state } = await unpack(archives.at(-1));
      await query(join(state, store), "PRAGMA user_version = 1000");
      const before = readFileSync(join(state, store));
      await assert.rejects(serveFixture(folder), RegExp(`${store} has schema version 1000`));
      assert.ok(readFileSync(join(state, store)).equals(before));
    });
  }
});
