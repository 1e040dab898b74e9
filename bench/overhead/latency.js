// What the filter adds to the slowest requests under half load, while models are swapped.
import { newAddress } from "../../tests/support/network.js";
import { output } from "../../tests/support/processes.js";
import { sleep } from "../../tests/support/wait.js";
import { marked, repeat, sorted } from "../support/figures.js";
import { CHROME, benchProgram, onLoadCore, startLoad, urlOf } from "./load.js";
import { HOST, SERVER_CORE, withServers } from "./servers.js";

const VISITORS = 10_000;
const TURN_SECONDS = 2;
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
  // On the load's core, the daemon would hold up the schedule and not the requests.
  await output("taskset", ["--all-tasks", "--cpu-list", "--pid", SERVER_CORE, filter.pids[1]]);
  const input = Array.from({ length: VISITORS }, (_, visitor) => requestOf(visitor)).join("");
  // This raises an alarm, so that the models carry the learner.
  await saturate(filter, seconds);
  const rate = Math.round((await saturate(bare, seconds)) / seconds / 2);
  const pace = async ({ ports }) => {
    const command = onLoadCore(benchProgram("paced_load"), [rate, TURN_SECONDS, ports.http1]);
    return (await output(...command, { input })).trim().split("\n").map(Number);
  };
  const before = await filter.command("status");
  const results = await repeat((rounds * seconds) / TURN_SECONDS, async () => [
    await pace(filter),
    await whileDaemonRests(filter, () => pace(bare)),
  ]);
  const after = await filter.command("status");
  const swaps = after.counters.publications - before.counters.publications;
  return { rate, results, swaps, kilobytes: Math.round(after.model_bytes / 1000) };
}

export async function measureLatency(site, flags) {
  const { rate, results, swaps, kilobytes } = await withServers(
    site,
    ["ever learning", "nginx"],
    (filter, bare) => measure(filter, bare, flags),
  );
  const p99s = [0, 1].map((side) => sorted(results.flatMap((pair) => pair[side])));
  // A virtual machine is itself paused for milliseconds, which spoils many half seconds.
  const row = (title, share) => {
    const [one, other] = p99s.map((each) => each[Math.floor(each.length * share)]);
    return [
      title,
      marked(
        `${(one - other).toFixed(2)} ms, to nginx's ${other.toFixed(2)}`,
        one - other <= ADDED_MS_MAX,
      ),
      `≤ ${ADDED_MS_MAX} ms`,
    ];
  };
  return [
    row(
      `Latency added at p99: ${rate.toLocaleString("en")} requests/s, ${swaps} swaps of a ${kilobytes} KB model`,
      1 / 2,
    ),
    row("The same, in the machine's quieter moments", 1 / 4),
  ];
}
