// Child processes, none of which outlives the test program.
import { spawn } from "node:child_process";
import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { accepts } from "./network.js";
import { until } from "./wait.js";

const STOP_TIMEOUT_MS = 15_000;
const running = new Set();

process.prependListener("exit", () => running.forEach((child) => child.kill()));
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => process.exit(1));
}

/** The path of the first of these programs on PATH or in /usr/sbin. */
export function findProgram(...names) {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin"];
  for (const path of names.flatMap((name) => folders.map((folder) => join(folder, name)))) {
    try {
      accessSync(path, constants.X_OK);
      return path;
    } catch {
      continue;
    }
  }
  throw new Error(`${names[0]} is not installed: run scripts/setup test`);
}

/**
 * Starts a program. `stdout` and `stderr` grow as it writes; `exited` gives
 * `{ status, signal, stdout, stderr }`. `env` adds to ours, and `caps` are options of prlimit; other
 * options go to spawn().
 */
export function start(command, args = [], { env, input, caps, ...options } = {}) {
  const line = caps ? ["prlimit", [...caps, command, ...args]] : [command, args];
  const child = spawn(...line, { ...options, env: { ...process.env, ...env } });
  const program = { pid: child.pid, stdout: "", stderr: "", ended: false };
  running.add(child);
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => (program[stream] += text));
  }
  child.stdin.on("error", () => {}).end(input);
  program.exited = new Promise((resolve) => {
    child.on("error", (error) => (program.stderr += error.message));
    child.on("close", (status, signal) => {
      running.delete(child);
      program.ended = true;
      resolve({ status, signal, stdout: program.stdout, stderr: program.stderr });
    });
  });
  program.stop = (signal = "SIGTERM") => {
    child.kill(signal);
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    return program.exited.finally(() => clearTimeout(timer));
  };
  return program;
}

/** Runs a program to its end, for two minutes at most. */
export function run(command, args, options) {
  return start(command, args, { timeout: 120_000, ...options }).exited;
}

/** Runs a program that must succeed, and returns its output. */
export async function output(command, args, options) {
  const { status, signal, stdout, stderr } = await run(command, args, options);
  if (status !== 0) {
    throw new Error(`${command} ${args.join(" ")} ended with ${status ?? signal}:\n${stderr}`);
  }
  return stdout;
}

/** Starts a program and waits until it listens on a port of 127.0.0.1. */
export async function startListening(port, command, args, options) {
  const program = start(command, args, options);
  try {
    await until(`${command} to listen`, async () => program.ended || (await accepts(port)));
  } catch (error) {
    await program.stop();
    throw error;
  }
  if (program.ended) {
    throw new Error(`${command} ended before it listened:\n${program.stderr}`);
  }
  return program;
}

function readProcess(pid) {
  try {
    const [, name, state, parent] = /\((.*)\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`));
    const title = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
    return state === "Z" ? undefined : { pid: Number(pid), parent: Number(parent), name, title };
  } catch {
    return undefined;
  }
}

export function isAlive(pid) {
  return readProcess(pid) !== undefined;
}

function childrenOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  } catch {
    return [];
  }
}

/** The living descendants of a process, as `{ pid, parent, name, title }`. */
export function descendants(pid) {
  const children = childrenOf(pid).map(readProcess).filter(Boolean);
  return children.flatMap((child) => [child, ...descendants(child.pid)]);
}
