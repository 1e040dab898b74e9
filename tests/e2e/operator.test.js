import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { observingSite, startDaemon } from "../support/daemon.js";
import { linkFile } from "../support/files.js";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { portreeve } from "../support/portreeve.js";
import { getBlocked, repeat } from "../support/scene.js";
import { oneRequestEach, startSwarm } from "../support/swarm.js";
import { until } from "../support/wait.js";

const scanner = (from) => ({ from, headers: curlHeaders() });

function stored(rig, subject) {
  const explain = () =>
    rig.command("explain", subject).then((each) => each.visits.length > 0 && each);
  return until(`a stored visit of ${subject}`, explain, { interval: 500 });
}

describe("the operator's commands", { concurrency: true }, () => {
  test("deny and allow replace each other, keep to a site, expire and are undone", async (t) => {
    const rig = await startDaemon(t);
    const [one, other] = [newAddress(), newAddress()];
    await rig.command("deny", `${one}/24`, "--site", "B.test");
    await rig.answers(one, 403, { site: "b.test" });
    assert.equal((await rig.get(one)).status, 200);
    await rig.command("allow", `${one}/24`);
    await rig.answers(one, 200, { site: "b.test" });

    await rig.command("deny", other, "--for", "1h");
    await rig.answers(other, 403);
    await rig.command("deny", other, "--for", "1s");
    await rig.answers(other, 200);

    assert.match(
      (await rig.run("deny", "--list")).stdout,
      /^allow +127\.\S+\.0\/24 +on every site[^\n]*\n$/,
    );
    await rig.command("allow", "--undo", `${one}/24`);
    const { overrides, actions } = await rig.command("allow", "--list");
    assert.deepEqual(overrides, []);
    assert.deepEqual(
      actions.map((each) => each.action),
      ["undo", "deny", "deny", "allow", "deny"],
    );
  });

  test("orders reach nginx with the daemon killed, outlast it, and leave its files its own", async (t) => {
    const rig = await startDaemon(t);
    const [early, late, blocked] = [newAddress(), newAddress(), newAddress()];
    await getBlocked(rig.url, scanner(blocked));
    await rig.command("deny", early);
    await rig.answers(early, 403);
    await rig.daemon.stop("SIGKILL");

    const status = await rig.run("status");
    assert.equal(status.status, 1);
    assert.match(status.stderr, /^portreeve: no daemon is running[^\n]*\n$/);
    assert.equal((await rig.command("deny", late)).in_force, true);
    await rig.command("deny", "--undo", early);
    await rig.command("forget", blocked);
    await Promise.all([rig.answers(late, 403), rig.answers(early, 200), rig.answers(blocked, 200)]);
    for (const [folder, others] of [
      [rig.state, 0],
      [linkFile(rig.link, ""), 0o006],
    ]) {
      const { uid, gid } = statSync(folder);
      for (const name of readdirSync(folder)) {
        const file = statSync(join(folder, name));
        assert.deepEqual(
          [name, file.uid, file.gid, file.mode & 0o007 & ~others],
          [name, uid, gid, 0],
        );
      }
    }
    await rig.start();
    assert.equal((await rig.command("status")).networks.denied, 1);
  });

  test("a stopped daemon is named, and does not hold an order up", async (t) => {
    const rig = await startDaemon(t);
    const from = newAddress();
    process.kill(rig.daemon.pid, "SIGSTOP");
    try {
      assert.match(
        (await rig.run("status")).stderr,
        RegExp(`process ${rig.daemon.pid}. does not answer`),
      );
      await rig.command("deny", from);
      await rig.answers(from, 403);
    } finally {
      process.kill(rig.daemon.pid, "SIGCONT");
    }
    await rig.shows("the order", ({ networks }) => networks.denied === 1);
  });

  test("explain tells of a block, and forget leaves no trace of the visits", async (t) => {
    const rig = await startDaemon(t);
    const from = newAddress();
    const client = { from, headers: curlHeaders("probe\u009b2J<b>") };
    const id = (await getBlocked(rig.url, client)).headers["portreeve-id"];
    const { decision, visits } = await stored(rig, id);
    assert.deepEqual(
      [decision.policy, decision.reason, visits[0].address],
      ["block", "probing", from],
    );
    const { stdout } = await rig.run("explain", from);
    assert.match(stdout, /to a\.test as "probe\\x9b2J<b>"/);
    assert.match(stdout, /\d+ of \d+ requests were for missing pages\./);
    assert.equal((await rig.command("explain", visits[0].visitor_kind)).visits[0].address, from);

    const alone = await portreeve(["explain", id, "--state", join(rig.folder, "absent")]);
    assert.ok(alone.stdout.includes(decision.cause));

    await rig.command("forget", from);
    assert.deepEqual((await rig.command("explain", from)).visits, []);
    for (const name of ["filter.db", "filter.db-wal"]) {
      assert.ok(!readFileSync(join(rig.state, name)).includes("2J<b>"), name);
    }
    await rig.answers(from, 200, client);
  });

  test("explain does not lay a block on the neighbour who came later", async (t) => {
    const rig = await startDaemon(t, "exempt = /open");
    const from = newAddress();
    await getBlocked(rig.url, scanner(from));
    await rig.get(from, { path: "/open", headers: curlHeaders("Neighbour/1") });
    const told = async () => {
      const { sentences, visits } = await rig.command("explain", from);
      return visits.length > 1 && visits[0].agent === "Neighbour/1" && sentences;
    };
    const sentences = await until("both visits", told, { interval: 500 });
    assert.match(sentences[0], /as "curl.*unwanted/);
    assert.match(sentences.at(-1), /^Since then, .*Neighbour/);
  });

  test("an order says when it may miss its aim, and is listed under its site alone", async (t) => {
    const rig = await startDaemon(t);
    const doubts = async (...words) => (await rig.command(...words)).doubts.join(" ");
    const from = newAddress();
    await rig.get(from);
    await stored(rig, from);
    assert.equal(await doubts("deny", "192.0.2.7", "--site", "a.test"), "");
    assert.equal(await doubts("deny", "2001:db8::/64", "--site", "a.test"), "");
    assert.match(await doubts("deny", "2001:db8::7", "--site", "a.test"), /2001:db8::\/64/);
    const { stdout } = await rig.run("mode", "observe", "--site", "www.a.test");
    assert.match(stdout, /No stored visit is of www\.a\.test/);
    const { overrides, modes, actions } = await rig.command("deny", "--list", "--site", "b.test");
    assert.deepEqual([overrides, modes, actions], [[], [], []]);
  });

  test("status and mode tell when nginx's own config only observes", async (t) => {
    const rig = await startDaemon(t, "", observingSite);
    const swarm = startSwarm(
      oneRequestEach((index) => `${rig.url}/?page=${index}`),
      { rate: 50, backlog: 50 },
    );
    t.after(() => swarm.stop());
    const { alarms } = await rig.shows("an alarm", ({ alarm_count }) => alarm_count > 0);
    assert.equal(alarms[0].mode, "observe");
    assert.match(
      (await rig.run("status")).stdout,
      /leaves all recent visits unrestricted.*but only observed\n +kind:/s,
    );
    assert.match((await rig.run("mode", "on")).stdout, /`portreeve observe`, that still holds/);
  });

  test("mode switches one site or all, without a reload", async (t) => {
    const rig = await startDaemon(t);
    const from = newAddress();
    await rig.command("deny", from);
    await rig.answers(from, 403);
    await rig.command("mode", "observe");
    await rig.answers(from, 200);
    await rig.command("mode", "on", "--site", "b.test");
    await rig.answers(from, 403, { site: "b.test" });
    assert.equal((await rig.get(from)).status, 200);
    assert.match(
      (await rig.run("status")).stdout,
      /Mode +observe \(nobody is restricted\); b\.test: on/,
    );
    await rig.command("mode", "default");
    await rig.answers(from, 403);
  });

  test("status counts requests and notices a proxy that is not trusted", async (t) => {
    const rig = await startDaemon(t);
    const { pid, warnings } = await rig.command("status");
    assert.deepEqual([pid, warnings], [rig.daemon.pid, []]);
    const headers = { ...curlHeaders(), "X-Forwarded-For": "192.0.2.7" };
    const proxy = newAddress();
    await repeat(10, () => rig.get(proxy, { headers }));
    await rig.shows("ten requests", ({ requests }) => requests.pass === 10);
    assert.match((await rig.run("status")).stdout, /Warning .*--trust-proxy/);
  });

  test("bad input gets one line, and creates nothing", async (t) => {
    const rig = await startDaemon(t);
    const absent = join(rig.folder, "absent");
    for (const [words, cause] of [
      [["deny", "example.org"], /no address or network/],
      [["deny"], /--list/],
      [["deny", "--list", "--undo"], /changes nothing/],
      [["allow", "192.0.2.7", "--for", "soon"], /no duration/],
      [["allow", "--undo", "192.0.2.7"], /no override/],
      [["mode", "off"], /no mode/],
      [["explain", "nonsense"], /neither a decision id nor an address/],
      [["deny", "192.0.2.7", "--state", absent], /give --state/],
      [["explain", "192.0.2.7", "--state", absent], /give --state/],
      [["status", "--state", absent], /does not exist/],
    ]) {
      const { status, stdout, stderr } = await (words.includes("--state")
        ? portreeve(words)
        : rig.run(...words));
      assert.deepEqual([status, stdout, stderr.split("\n").length], [1, "", 2], stderr);
      assert.match(stderr, cause);
    }
    assert.equal(statSync(absent, { throwIfNoEntry: false }), undefined);
  });
});
