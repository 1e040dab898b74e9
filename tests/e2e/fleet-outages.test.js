// A fleet outlives its Redis and any of its nodes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { request } from "../support/client.js";
import { temporaryFile } from "../support/files.js";
import { REDIS_PASSWORD, startFleet, startRedis } from "../support/fleet.js";
import { curlHeaders } from "../support/headers.js";
import { holdLock } from "../support/locks.js";
import { newAddress } from "../support/network.js";
import { portreeve } from "../support/portreeve.js";
import { descendants } from "../support/processes.js";
import { repeat } from "../support/scene.js";
import { startSite } from "../support/site.js";
import { shows } from "../support/status.js";
import { until } from "../support/wait.js";

describe("a fleet in trouble", () => {
  let site, fleet;
  let served = 0;
  const onEach = (send) => Promise.all(fleet.nodes.map(send));
  const warns = (node) =>
    shows(node, "a warning", ({ warnings }) => warnings.some(({ name }) => name === "redis"));
  const overridesOf = async (node) =>
    (await node.command("deny", "--list")).overrides.map(({ subject }) => subject).sort();
  const allHave = (subjects) =>
    onEach((node) =>
      until(
        `the overrides ${subjects}`,
        async () => `${await overridesOf(node)}` === `${subjects}`,
        { interval: 200 },
      ),
    );

  async function serveSome() {
    const responses = await repeat(6, () =>
      request(`${fleet.url}/style.css`, { from: newAddress(), headers: curlHeaders() }),
    );
    assert.deepEqual(
      responses.map(({ status }) => status),
      Array(6).fill(200),
    );
    served += 6;
  }

  /** Each node has then had every request of every node, and none of them twice. */
  async function allCountOnce() {
    await fleet.joined();
    for (const { requests } of await onEach((node) =>
      shows(node, "every request", (status) => status.requests.pass >= served),
    )) {
      assert.equal(requests.pass, served);
    }
  }

  before(async () => {
    site = await startSite();
    fleet = await startFleet(3, { upstream: site.url });
    await fleet.nodes[0].command("deny", "192.0.2.1");
    await allHave(["192.0.2.1"]);
    await serveSome();
    await allCountOnce();
  });
  after(async () => {
    for (const { stdout, stderr } of await fleet.stop()) {
      assert.doesNotMatch(stdout + stderr, /s3cret/);
    }
    site.stop();
  });

  it("serves while Redis hangs, and counts once what was then sent twice", async () => {
    process.kill(fleet.redis.server.pid, "SIGSTOP");
    try {
      await serveSome();
      await onEach(warns);
      await serveSome();
    } finally {
      process.kill(fleet.redis.server.pid, "SIGCONT");
    }
    await allCountOnce();
  });

  it("serves while Redis is dead, and catches up when it comes back empty", async () => {
    await fleet.redis.server.stop("SIGKILL");
    await serveSome();
    const [status] = await onEach(warns);
    assert.ok(status.healthy && !status.fleet.connected);
    assert.equal(status.fleet.node_count, 3);
    await fleet.nodes[1].command("deny", "--undo", "192.0.2.1");
    await fleet.nodes[2].command("deny", "192.0.2.2");
    await fleet.redis.start();
    await allCountOnce();
    await allHave(["192.0.2.2"]);
  });

  it("restores a flushed Redis, for a newcomer by Unix socket and password file too", async () => {
    const charter = () => fleet.redis.ask("ZRANGE", "portreeve:charter", "0", "0");
    const earlier = await charter();
    await fleet.redis.ask("FLUSHALL");
    const password = temporaryFile("password", `\uFEFF${REDIS_PASSWORD}\r\n`);
    const args = ["--redis", `unix:${fleet.redis.socket}`, "--redis-password-file", password];
    const newcomer = await fleet.startNode({ args });
    try {
      await until("the override", async () => `${await overridesOf(newcomer)}` === "192.0.2.2");
      await shows(
        newcomer,
        "four nodes",
        (status) => status.fleet.connected && status.fleet.nodes.length === 4,
      );
      await serveSome();
      await shows(newcomer, "the others' requests", ({ requests }) => requests.pass === 6);
    } finally {
      await newcomer.stop();
    }
    assert.equal(await charter(), earlier);
    await allCountOnce();
  });

  it("rejects and counts what it cannot read", async () => {
    const [node] = fleet.nodes;
    const rejected = async () => (await node.command("status")).fleet.messages.rejected;
    const earlier = await rejected();
    await fleet.redis.ask("XADD", "portreeve:evidence", "*", "batch", "nonsense");
    await fleet.redis.ask("XADD", "portreeve:evidence", "*", "other", "x".repeat(50_000));
    await until("both to be counted", async () => (await rejected()) === earlier + 2);
    await fleet.redis.ask("ZADD", "portreeve:charter", "-1", "short");
    await fleet.redis.ask("SADD", "portreeve:orders", '[1,"deny","everybody","",0]');
    await fleet.redis.ask("SET", "portreeve:orders:version", "new");
    await until(
      "the entry to go",
      async () => !(await fleet.redis.ask("SMEMBERS", "portreeve:orders")).includes("everybody"),
    );
    await serveSome();
    await allCountOnce();
  });

  it("puts back the overrides that Redis has evicted", async () => {
    await fleet.redis.ask("DEL", "portreeve:orders");
    await until("the override", async () =>
      (await fleet.redis.ask("SMEMBERS", "portreeve:orders")).includes("192.0.2.2"),
    );
  });

  it("carries an order out once another program has let go of the store", async (t) => {
    const [giver, locked] = fleet.nodes;
    const release = await holdLock(t, join(locked.state, "filter.db"));
    await giver.command("deny", "--undo", "192.0.2.2");
    await until("the order to be shared", async () =>
      (await fleet.redis.ask("SMEMBERS", "portreeve:orders")).includes('"undo","192.0.2.2'),
    );
    await serveSome();
    await allCountOnce();
    release();
    await allHave([]);
  });

  it("names the cure when Redis wants a password or lacks a command, and quotes no key", async (t) => {
    const other = await startRedis(["--rename-command", "ZADD", ""]);
    t.after(() => other.server.stop());
    const cases = [
      [
        `redis://localhost:${other.port}`,
        /wants a password, so give one with --redis-password-file;/,
      ],
      [other.url, /: it lacks a command, but all of Redis 6.2's are needed; this node serves/],
    ];
    await Promise.all(
      cases.map(async ([url, cure]) => {
        const node = await fleet.startNode({ args: ["--workers", "1", "--redis", url] });
        t.after(() => node.stop());
        assert.match(JSON.stringify((await warns(node)).warnings), cure);
      }),
    );
  });

  it("says that its password is wrong, but never what it is", async () => {
    const node = await fleet.startNode({
      args: ["--redis", `redis://:s3cret@127.0.0.1:${fleet.redis.port}`],
    });
    const status = JSON.stringify(await warns(node));
    for (const { pid } of [node, ...descendants(node.pid)]) {
      assert.doesNotMatch(readFileSync(`/proc/${pid}/cmdline`, "latin1"), /s3cret/);
    }
    const { stdout, stderr } = await node.stop();
    const refusal = await portreeve(["serve", "--redis", "redis://:s3cret@host:port"]);
    for (const mistake of ["--rediss=redis://:s3cret@host", "redis://:s3cret@host"]) {
      assert.match((await portreeve(["serve", mistake])).stderr, /redis:\/\/\*+@host/);
    }
    assert.match(stderr, /refuses the user name or password/);
    assert.match(refusal.stderr, /--redis takes redis:/);
    assert.doesNotMatch(status + stdout + stderr + refusal.stderr, /s3cret/);
  });

  it("goes on when a node is killed, and divides its budgets among the rest", async () => {
    const victim = fleet.nodes.pop();
    for (const { pid } of [victim, ...descendants(victim.pid)]) {
      process.kill(pid, "SIGKILL");
    }
    await victim.exited;
    await serveSome();
    await onEach((node) => shows(node, "two nodes", (status) => status.fleet.node_count === 2));
    await allCountOnce();
    const { stdout } = await portreeve(["status", "--state", fleet.nodes[0].state]);
    assert.equal(stdout.match(/^Node /gm).length, 2);
    assert.match(
      (await request(`${fleet.nodes[0].adminUrl}/metrics`)).text,
      /^portreeve_fleet_nodes 2$/m,
    );
  });
});
