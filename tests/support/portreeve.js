// The program under test. REEVE_BUILD names its build folder; REEVE_PRELOAD names the sanitizer
// runtime that a stock nginx needs before it can load a sanitized module.
import assert from "node:assert/strict";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryFile, temporaryFolder } from "./files.js";
import { freePort } from "./network.js";
import { output, run, start, startListening } from "./processes.js";
import { until } from "./wait.js";

export const projectFolder = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
export const buildFolder = resolve(projectFolder, process.env.REEVE_BUILD ?? "build");
export const programPath = join(buildFolder, "portreeve");
export const modulePath = join(buildFolder, "ngx_http_portreeve_module.so");

/** Adds to spawn options what the program, or an nginx with its module, needs. */
export function withRuntime(options = {}) {
  // nginx frees little at exit, so leaks are left to the unit tests.
  const runtime = { LD_PRELOAD: process.env.REEVE_PRELOAD, LSAN_OPTIONS: "detect_leaks=0" };
  return { ...options, env: { ...runtime, ...options.env } };
}

/** Runs a command to its end: `{ status, signal, stdout, stderr }`. */
export function portreeve(args, options) {
  return run(programPath, args, withRuntime(options));
}

/** Runs a command that must succeed, with --json, and returns what it printed. */
export async function portreeveJson(args, options) {
  return JSON.parse(await output(programPath, [...args, "--json"], withRuntime(options)));
}

/** Starts a command that keeps running, such as `daemon`. */
export function startPortreeve(args, options) {
  return start(programPath, args, withRuntime(options));
}

/** Waits until a daemon that was just started is ready, or fails with its complaint. */
export async function untilReady(daemon) {
  await until("the daemon to be ready", () => daemon.ended || daemon.stdout.includes("ready"));
  assert.ok(!daemon.ended, daemon.stderr);
}

/**
 * Starts `portreeve serve` on free ports and waits until it listens. `config` is the text of a
 * configuration file. Pass an earlier server's `state` and `port` to restart it.
 */
export async function startServe({ upstream, config, args = [], state, port, ...options } = {}) {
  state ??= join(temporaryFolder(), "state");
  port ??= await freePort();
  const admin = `127.0.0.1:${await freePort()}`;
  const flags = ["--listen", `127.0.0.1:${port}`, "--admin", admin, "--state", state, ...args];
  if (upstream) {
    flags.push("--upstream", upstream);
  }
  if (config) {
    flags.push("--config", temporaryFile("portreeve.conf", config));
  }
  const server = await startListening(port, programPath, ["serve", ...flags], withRuntime(options));
  return Object.assign(server, {
    url: `http://127.0.0.1:${port}`,
    adminUrl: `http://${admin}`,
    port,
    state,
    /** Runs an operator's command, such as `status`, against this server. */
    command: (...words) => portreeveJson([...words, "--state", state]),
  });
}

/** A command that has ended must have failed with one line that names the cause. */
export function assertRefused({ status, stderr }, cause) {
  assert.equal(status, 1, stderr);
  assert.match(stderr, /^portreeve: [^\n]+\n$/);
  assert.match(stderr, cause);
}
