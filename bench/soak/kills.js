// kill -9 of `portreeve daemon` at random moments, while visitors come and an operator works.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "../../tests/support/daemon.js";
import { query } from "../../tests/support/faults.js";
import { temporaryFolder } from "../../tests/support/files.js";
import { newAddress } from "../../tests/support/network.js";
import { operate } from "../../tests/support/patrol.js";
import { startSwarm } from "../../tests/support/swarm.js";
import { sleep } from "../../tests/support/wait.js";

const LEARNING_LOST_MS_MAX = 5000;
const VISITS_A_SECOND = 50;
const OPERATOR_PAUSE_MS = 300;

/** Most lives end while the daemon starts or first writes; a fifth last past a snapshot or so. */
const lifetime = () => (Math.random() < 0.8 ? Math.random() * 1200 : 5000 + Math.random() * 8000);

/** Gives orders, plants files and accepts them, and notes all that a command acknowledged. */
function startOperator(rig, site) {
  const done = { denied: [], incidents: [], accepted: 0, acceptances: 0, planted: 0 };
  const acknowledged = async (...words) => {
    const { stdout } = await rig.run(...words, "--json");
    return stdout && JSON.parse(stdout);
  };
  const deny = async () => {
    const address = newAddress();
    if ((await rig.run("deny", address)).status === 0) {
      done.denied.push(address);
    }
  };
  const plant = async () => {
    writeFileSync(join(site, `${++done.planted}.php`), "");
    const probed = (await acknowledged("patrol", "probe", "site")).components?.[0];
    if (!probed) {
      return;
    }
    assert.ok(probed.incident, `the planted file was not found: ${JSON.stringify(probed)}`);
    const found = probed.incident.findings.map(({ subject }) => parseInt(subject));
    assert.ok(found.includes(done.planted), "the baseline was taken anew");
    assert.ok(Math.min(...found) > done.accepted, "an accepted baseline was lost");
    done.incidents.push(probed.incident.id);
    if ((await rig.run("patrol", "accept", "site")).status === 0) {
      done.accepted = done.planted;
      done.acceptances++;
    }
  };
  let going = true;
  const keepAt = async (work) => {
    while (going) {
      await work();
      await sleep(Math.random() * 2 * OPERATOR_PAUSE_MS);
    }
  };
  const working = Promise.all([keepAt(deny), keepAt(plant)]);
  working.catch(() => (going = false));
  const stop = () => {
    going = false;
    return working.then(plant);
  };
  return { done, stop };
}

async function assertWhole(rig, { denied, incidents }) {
  const wanted = [[...denied], incidents.map(String)];
  const stores = [
    ["filter.db", "SELECT subject FROM overrides"],
    ["patrol.db", "SELECT id FROM incidents"],
  ];
  for (const [index, [name, sql]] of stores.entries()) {
    const [verdict, ...kept] = (
      await query(join(rig.state, name), `PRAGMA integrity_check; ${sql}`)
    ).split("\n");
    assert.equal(verdict, "ok");
    assert.deepEqual(
      wanted[index].filter((each) => !kept.includes(each)),
      [],
    );
  }
}

/** How long before the kill the earliest visit came of which the store knows nothing. */
async function learningLost(rig, visits, killed) {
  const since = visits[0]?.time ?? killed;
  const stored = await query(
    join(rig.state, "filter.db"),
    `SELECT hex(address) FROM outcomes WHERE time > ${since - 60_000}`,
  );
  const hex = (from) => `FFFF${Buffer.from(from.split(".")).toString("hex").toUpperCase()}`;
  return killed - (visits.find(({ from }) => !stored.includes(hex(from)))?.time ?? killed);
}

export async function kills(flags) {
  const endings = [];
  const site = temporaryFolder({ "index.html": "" });
  const config = `patrol_tick = 200ms\ncomponent site { path = "${site}" }`;
  const rig = await startDaemon({ after: (ending) => endings.push(ending) }, config);
  await operate(rig.state).baselines();
  let visits = [];
  const visit = async (index) => {
    const from = newAddress();
    const answer = await rig.get(from, { path: `/?page=${index}` });
    visits.push({ from, time: Date.now() });
    return answer;
  };
  const swarm = startSwarm(visit, { rate: VISITS_A_SECOND, seconds: 3600, backlog: 100 });
  const operator = startOperator(rig, site);
  try {
    let [mostLost, alarms] = [0, 0];
    for (let kill = 0; kill < flags.kills; kill++) {
      await sleep(lifetime());
      const [heard, killed] = [visits.splice(0), Date.now()];
      await rig.daemon.stop("SIGKILL");
      if (kill % 4 === 3) {
        const starting = rig.launch();
        await sleep(Math.random() * 100);
        await starting.stop("SIGKILL");
      }
      await rig.start();
      assert.doesNotMatch(rig.daemon.stderr, /learning again|cannot use/);
      const alarmed = (await rig.command("status")).alarm_count > 0;
      assert.ok(alarmed || alarms === 0, "the alarm was lost");
      alarms += alarmed ? 1 : 0;
      visits = [];
      await assertWhole(rig, operator.done);
      mostLost = Math.max(
        mostLost,
        await learningLost(
          rig,
          heard.filter(({ time }) => time <= killed),
          killed,
        ),
      );
    }
    await operator.stop();
    const failed = swarm.outcomes.filter(({ status }) => status === 0 || status >= 500);
    assert.deepEqual(failed, []);
    assert.ok(mostLost <= LEARNING_LOST_MS_MAX, `${mostLost} ms of learning were lost`);
    const { denied, incidents, acceptances } = operator.done;
    return [
      `${flags.kills} kills, and ${Math.floor(flags.kills / 4)} more during a start; both stores were whole after each`,
      `none lost of ${denied.length} overrides, ${new Set(incidents).size} incidents and ${acceptances} accepted baselines`,
      `at most ${(mostLost / 1000).toFixed(2)} s of learning lost; the alarm held through the last ${alarms}`,
      `all ${swarm.outcomes.length} requests were answered`,
    ];
  } finally {
    await Promise.allSettled([swarm.stop(), operator.stop()]);
    await Promise.all(endings.map((ending) => ending()));
  }
}
