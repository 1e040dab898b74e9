// Load, and the CPU time that it costs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { navigationHeaders } from "../../tests/support/headers.js";
import { buildFolder } from "../../tests/support/portreeve.js";
import { descendants, findProgram, isAlive, start } from "../../tests/support/processes.js";
import { sleep } from "../../tests/support/wait.js";
import { threadsOf } from "../support/threads.js";
import { HOST, LOAD_CORE } from "./servers.js";

const CONNECTIONS = 32;
const TURN_MS = 100;

export const CHROME = {
  ...navigationHeaders(),
  "sec-ch-ua": '"Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"',
  "sec-ch-ua-mobile": "?0",
  "sec-ch-ua-platform": '"Linux"',
  "Sec-Fetch-Site": "none",
  "Sec-Fetch-Mode": "navigate",
  "Sec-Fetch-User": "?1",
  "Sec-Fetch-Dest": "document",
};

export const urlOf = (port, path = "") => `http://127.0.0.1:${port}${path}`;

/** Of these processes, their descendants and all their threads, as the scheduler counts it. */
export function cpuMicroseconds(pids) {
  const all = pids.flatMap((pid) => [pid, ...descendants(pid).map((each) => each.pid)]);
  const nanoseconds = (id) => parseInt(readFileSync(`/proc/${id}/task/${id}/schedstat`, "utf8"));
  return all.flatMap(threadsOf).reduce((sum, id) => sum + nanoseconds(id) / 1000, 0);
}

export function benchProgram(name) {
  const path = join(buildFolder, "bench", name);
  if (!existsSync(path)) {
    throw new Error(`${path} is missing: build with -DREEVE_TESTS=ON`);
  }
  return path;
}

export const onLoadCore = (path, args) => ["taskset", ["--cpu-list", LOAD_CORE, path, ...args]];

const figure = (pattern, text) => Number(pattern.exec(text)?.[1] ?? 0);
const headerFlags = (headers) =>
  Object.entries(headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]);

const wrk = {
  name: "wrk",
  args: ({ url, headers, script: [file, argument] = [] }, seconds) => [
    ...["-t1", `-c${CONNECTIONS}`, `-d${seconds}`, ...headerFlags({ Host: HOST, ...headers }), url],
    ...(file ? ["--script", fileURLToPath(new URL(file, import.meta.url)), "--", argument] : []),
  ],
  read: (text) => ({
    requests: figure(/(\d+) requests in/, text),
    refused: figure(/Non-2xx or 3xx responses: (\d+)/, text),
  }),
};

const h2load = {
  name: "h2load",
  args({ url, headers }, seconds) {
    const allowed = Object.entries(headers).filter(([name]) => name !== "Connection");
    const sent = { ":authority": HOST, ...Object.fromEntries(allowed) };
    return [`-c${CONNECTIONS}`, `-D${seconds}`, ...headerFlags(sent), url];
  },
  read(text) {
    const refused = figure(/(\d+) 4xx/, text) + figure(/(\d+) 5xx/, text);
    return { requests: figure(/status codes: (\d+) 2xx/, text) + refused, refused };
  },
};

/** `answered` gives the number of requests, and fails unless all were answered as `load` expects. */
export function startLoad(load, seconds) {
  const tool = load.http2 ? h2load : wrk;
  const program = start(...onLoadCore(findProgram(tool.name), tool.args(load, seconds)));
  program.answered = program.exited.then(({ stdout, stderr }) => {
    const { requests, refused } = tool.read(stdout);
    // A block that runs out lets a few requests in before the next begins.
    if (requests === 0 || (load.refused ? refused < 0.99 * requests : refused > 0)) {
      throw new Error(`${refused} of ${requests} requests for ${load.url} were refused\n${stderr}`);
    }
    return requests;
  });
  // It is awaited only once every load has ended, and must not end the program before that.
  program.answered.catch(() => {});
  return program;
}

/** Lets the loads take short turns, so that a change in the machine's speed hits all alike. */
export async function interleave(loads, seconds) {
  const programs = loads.map((load) => startLoad(load, seconds));
  const signal = ({ pid }, name) => isAlive(pid) && process.kill(pid, name);
  // A stopped program would outlive us.
  const resume = () => programs.forEach((program) => signal(program, "SIGCONT"));
  process.once("exit", resume);
  for (let turn = 0; programs.some(({ ended }) => !ended); turn++) {
    programs.forEach((each, index) =>
      signal(each, index === turn % loads.length ? "SIGCONT" : "SIGSTOP"),
    );
    await sleep(TURN_MS);
  }
  process.off("exit", resume);
  return Promise.all(programs.map(({ answered }) => answered));
}
