// What the filter adds to the slowest requests under half load, while models are swapped.
import { adminApi } from "../../tests/support/admin.js";
import { newAddress } from "../../tests/support/network.js";
import { output } from "../../tests/support/processes.js";
import { sleep } from "../../tests/support/wait.js";
import { marked, median, repeat } from "../support/figures.js";
import { CHROME, benchProgram, onLoadCore, startLoad, urlOf } from "./load.js";
import { HOST, withServers } from "./servers.js";

const VISITORS = 10_000;
const ORDER_INTERVAL_MS = 400;
const CATCH_UP_MS = 500;
const ADDED_MS_MAX = 0.2;

function requestOf(visitor) {
  const headers = { Host: HOST, ...CHROME, "X-Forwarded-For": newAddress() };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `GET /articles/${visitor} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

const saturate = ({ ports }, seconds) =>
  startLoad(
    { url: urlOf(ports.http1), headers: CHROME, script: ["visitors.lua", VISITORS] },
    seconds,
  ).answered;

/** Each order makes the daemon publish. */
async function whileOrdering(filter, work) {
  const api = await adminApi(filter);
  const order = () => api("allow", { subject: "192.0.2.1" });
  const timer = setInterval(order, ORDER_INTERVAL_MS);
  return work().finally(() => clearInterval(timer));
}

/** Otherwise the daemon's periodic work would delay the other server too, and cancel out. */
async function whileDaemonRests({ pids: [, daemon] }, work) {
  const resume = () => process.kill(daemon, "SIGCONT");
  process.once("exit", resume);
  process.kill(daemon, "SIGSTOP");
  const result = await work();
  process.off("exit", resume);
  resume();
  await sleep(CATCH_UP_MS);
  return result;
}

async function measure(filter, bare, { rounds, seconds }) {
  const input = Array.from({ length: VISITORS }, (_, visitor) => requestOf(visitor)).join("");
  // This raises an alarm, so that the models carry the learner.
  await saturate(filter, seconds);
  const rate = Math.round((await saturate(bare, seconds)) / seconds / 2);
  const pace = async ({ ports }) =>
    Number(
      await output(...onLoadCore(benchProgram("paced_load"), [rate, seconds, ports.http1]), {
        input,
      }),
    );
  const before = await filter.command("status");
  const results = await repeat(rounds, async () => [
    await whileOrdering(filter, () => pace(filter)),
    await whileDaemonRests(filter, () => pace(bare)),
  ]);
  const after = await filter.command("status");
  const swaps = after.counters.publications - before.counters.publications;
  return { rate, results, swaps, kilobytes: Math.round(after.model_bytes / 1000) };
}

export async function measureLatency(site, flags) {
  const { rate, results, swaps, kilobytes } = await withServers(
    site,
    ["Portreeve", "nginx"],
    (filter, bare) => measure(filter, bare, flags),
  );
  const added = median(results.map(([one, other]) => one - other));
  const bare = median(results.map(([, other]) => other));
  return [
    [
      `Latency added at p99: ${rate.toLocaleString("en")} requests/s, ${swaps} swaps of a ${kilobytes} KB model`,
      marked(`${added.toFixed(2)} ms, to nginx's ${bare.toFixed(2)}`, added <= ADDED_MS_MAX),
      `≤ ${ADDED_MS_MAX} ms`,
    ],
  ];
}
