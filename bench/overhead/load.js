// Load, and the CPU time that it costs.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { descendants, findProgram, output } from "../../tests/support/processes.js";
import { threadsOf } from "../support/threads.js";
import { LOAD_CORE } from "./servers.js";

const CONNECTIONS = 32;
const VISITORS_SCRIPT = fileURLToPath(new URL("visitors.lua", import.meta.url));
export const HOST = "www.example.test";

/** Of these processes, their descendants and all their threads, as the scheduler counts it. */
export function cpuMicroseconds(pids) {
  const all = pids.flatMap((pid) => [pid, ...descendants(pid).map((each) => each.pid)]);
  const nanoseconds = (id) => parseInt(readFileSync(`/proc/${id}/task/${id}/schedstat`, "utf8"));
  return all.flatMap(threadsOf).reduce((sum, id) => sum + nanoseconds(id) / 1000, 0);
}

const figure = (pattern, text) => Number(pattern.exec(text)?.[1] ?? 0);
const headerFlags = (headers) =>
  Object.entries(headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]);
const drive = (program, args) =>
  output("taskset", ["--cpu-list", LOAD_CORE, findProgram(program), ...args]);

async function wrk({ url, headers, visitors }, seconds) {
  const script = visitors ? ["--script", VISITORS_SCRIPT, "--", visitors] : [];
  const flags = [
    "-t1",
    `-c${CONNECTIONS}`,
    `-d${seconds}`,
    ...headerFlags({ Host: HOST, ...headers }),
  ];
  const text = await drive("wrk", [...flags, url, ...script]);
  return {
    requests: figure(/(\d+) requests in/, text),
    refused: figure(/Non-2xx or 3xx responses: (\d+)/, text),
  };
}

async function h2load({ url, headers }, seconds) {
  const allowed = Object.entries(headers).filter(([name]) => name !== "Connection");
  const flags = [
    `-c${CONNECTIONS}`,
    `-D${seconds}`,
    ...headerFlags({ ":authority": HOST, ...Object.fromEntries(allowed) }),
  ];
  const text = await drive("h2load", [...flags, url]);
  const refused = figure(/(\d+) 4xx/, text) + figure(/(\d+) 5xx/, text);
  return { requests: figure(/status codes: (\d+) 2xx/, text) + refused, refused };
}

/** Gives the number of requests answered, and fails unless all were answered as `load` expects. */
export async function applyLoad(load, seconds) {
  const { requests, refused } = await (load.http2 ? h2load : wrk)(load, seconds);
  // A block that runs out lets a few requests in before the next begins.
  if (requests === 0 || (load.refused ? refused < 0.999 * requests : refused > 0)) {
    throw new Error(`${refused} of ${requests} requests for ${load.url} were refused`);
  }
  return requests;
}
