// A node that joins with a wrong clock, over a slow link or after a long absence harms no other.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { request } from "../support/client.js";
import { fakeClock } from "../support/faults.js";
import { startFleet } from "../support/fleet.js";
import { curlHeaders } from "../support/headers.js";
import { output } from "../support/processes.js";
import { shows } from "../support/status.js";
import { until } from "../support/wait.js";

const HOUR_MS = 3_600_000;
const ODD_PASSWORD = `p@ss w%s:"/#ü$'\\`;

/** Passes every answer of the server on late. */
async function startSlowLink(t, port, delayMs) {
  const link = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const end of [near, far]) {
      end.on("error", () => {}).on("close", () => [near, far].forEach((each) => each.destroy()));
    }
    near.pipe(far).on("data", (bytes) => setTimeout(() => near.write(bytes), delayMs));
  });
  await once(link.listen(0, "127.0.0.1"), "listening");
  t.after(() => link.close());
  return link.address().port;
}

describe("a fleet's newcomer", () => {
  let fleet, charter, learningSince;
  const readCharter = () => fleet.redis.ask("ZRANGE", "portreeve:charter", "0", "0");
  const fact = (node, sql) =>
    output("sqlite3", ["-cmd", ".timeout 5000", join(node.state, "filter.db"), sql]);
  const learntSince = (node) => fact(node, "SELECT value FROM facts WHERE name = 'learning_since'");
  const takesSnapshot = (node) =>
    until("the eldest's snapshot", async () => (await learntSince(node)) === learningSince, {
      interval: 200,
    });
  const warnsOf = (node, wanted) =>
    shows(node, wanted, ({ warnings }) => warnings.some(({ name }) => name === wanted));

  before(async () => {
    fleet = await startFleet(1, {});
    [charter, learningSince] = await Promise.all([readCharter(), learntSince(fleet.nodes[0])]);
  });
  after(() => fleet.stop());

  it("is heard with a clock an hour behind, and displaces no key", async (t) => {
    const { env, config } = fakeClock(-HOUR_MS / 1000);
    const node = await fleet.startNode({ env, config });
    t.after(() => node.stop());
    await takesSnapshot(node);
    await warnsOf(fleet.nodes[0], "fleet_clocks");
    await until("its requests to count on the other node", async () => {
      await request(node.url, { headers: curlHeaders() });
      return (await fleet.nodes[0].command("status")).requests.pass > 0;
    });
    assert.equal(await readCharter(), charter);
  });

  it("says that Redis is slow, and after an absence takes a snapshot though it is older", async (t) => {
    await fleet.redis.ask(
      "ACL",
      "SETUSER",
      "ada",
      "on",
      `>${ODD_PASSWORD}`,
      "~portreeve:*",
      "+@all",
    );
    const port = await startSlowLink(t, fleet.redis.port, 350);
    const url = `redis://ada:${encodeURIComponent(ODD_PASSWORD)}@127.0.0.1:${port}`;
    let node = await fleet.startNode({ args: ["--workers", "1", "--redis", url] });
    t.after(() => node.stop());
    await Promise.all([warnsOf(node, "redis_slow"), takesSnapshot(node)]);
    await node.stop();

    await fact(
      node,
      `UPDATE facts SET value = value - ${HOUR_MS} WHERE name = 'learning_since';
       UPDATE facts SET value = value - ${2 * HOUR_MS} WHERE name = 'in_touch_at'`,
    );
    node = await fleet.startNode({ state: node.state });
    await takesSnapshot(node);
    assert.equal(await learntSince(fleet.nodes[0]), learningSince);
  });
});
