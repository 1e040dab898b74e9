// `portreeve serve` when idle, under a flood of reports, and on a full store.
import { join } from "node:path";
import { adminApi } from "../../tests/support/admin.js";
import { request } from "../../tests/support/client.js";
import { startServe } from "../../tests/support/portreeve.js";
import { output } from "../../tests/support/processes.js";
import { sleep } from "../../tests/support/wait.js";
import { marked, median, repeat } from "../support/figures.js";
import { benchProgram, cpuMicroseconds, urlOf } from "./load.js";

const START_UP_MS = 2000;
const IDLE_PERCENT_MAX = 0.5;
const OUTCOMES_MIN = 200_000;
const START_SECONDS_MAX = 0.5;
const ANSWER_SECONDS_MAX = 0.2;

/** What each view of the dashboard asks for. The search finds nothing, so it reads every row. */
const VIEWS = {
  overview: ["status", "sites", "traffic?span=7d", "kinds"],
  search: ["status", "visits?search=nobody"],
};

const daemonLoad = (...args) => output(benchProgram("daemon_load"), args);

async function cpuSecondsOf({ pid }, work) {
  const before = cpuMicroseconds([pid]);
  await work();
  return (cpuMicroseconds([pid]) - before) / 1e6;
}

async function measureIdle(server, seconds) {
  await sleep(START_UP_MS);
  const percent = (100 * (await cpuSecondsOf(server, () => sleep(seconds * 1000)))) / seconds;
  return [
    "Idle, daemon and nginx",
    marked(`${percent.toFixed(2)}% of a core`, percent < IDLE_PERCENT_MAX),
    `< ${IDLE_PERCENT_MAX}%`,
  ];
}

async function measureFlood(server, seconds) {
  const link = join(server.state, "link");
  const spent = await cpuSecondsOf(server, () => daemonLoad("flood", link, seconds));
  const { counters } = await server.command("status");
  const rate =
    (counters.wanted_outcomes + counters.unsure_outcomes + counters.unwanted_outcomes) / spent;
  const text = (value) => (Math.round(value / 1000) * 1000).toLocaleString("en");
  return [
    "Full store: outcomes a CPU second, from 300 sites",
    marked(text(rate), rate >= OUTCOMES_MIN),
    `≥ ${text(OUTCOMES_MIN)}`,
  ];
}

async function secondsOf(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

const timeRow = (title, times, most) => [
  `Full store: ${title}`,
  marked(`${median(times).toFixed(2)} s`, median(times) <= most),
  `≤ ${most} s`,
];

async function measureStart(options, rounds) {
  const times = await repeat(rounds, async () => {
    let server;
    const seconds = await secondsOf(async () => {
      server = await startServe(options);
      if ((await request(server.url)).status !== 200) {
        throw new Error(`The first request failed:\n${server.stderr}`);
      }
    });
    await server.stop();
    return seconds;
  });
  return timeRow("start to first request", times, START_SECONDS_MAX);
}

async function measureAnswers(server, rounds) {
  const api = await adminApi(server);
  const read = async (path) => {
    const { error } = await api(path);
    if (error) {
      throw new Error(`${path}: ${error}`);
    }
  };
  const questions = {
    "the dashboard's overview": () => Promise.all(VIEWS.overview.map(read)),
    "a search in the dashboard": () => Promise.all(VIEWS.search.map(read)),
    "`explain`": () => server.command("explain", "192.0.2.7"),
    "`status`": () => server.command("status"),
  };
  const rows = [];
  for (const [title, ask] of Object.entries(questions)) {
    rows.push(timeRow(title, await repeat(rounds, () => secondsOf(ask)), ANSWER_SECONDS_MAX));
  }
  return rows;
}

export async function measureDaemon(site, { rounds, seconds }) {
  const fresh = await startServe({ upstream: urlOf(site.port) });
  const rows = [await measureIdle(fresh, 2 * seconds)];
  await fresh.stop();
  await daemonLoad("fill", fresh.state);
  const options = { upstream: urlOf(site.port), state: fresh.state };
  // The flood also fills what is learnt, and has it saved.
  const flooded = await startServe(options);
  rows.push(await measureFlood(flooded, 3 * seconds));
  await flooded.stop();
  rows.push(await measureStart(options, rounds));
  const full = await startServe(options);
  rows.push(...(await measureAnswers(full, rounds)));
  await full.stop();
  return rows;
}
