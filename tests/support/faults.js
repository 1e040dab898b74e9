// What the tests and the soak do to a running `portreeve serve`, and what they expect of it.
import assert from "node:assert/strict";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryFile } from "./files.js";
import { curlHeaders } from "./headers.js";
import { newAddress } from "./network.js";
import { descendants, output } from "./processes.js";
import { readStatus, shows, warns } from "./status.js";

const pidsOf = ({ server }, matches) =>
  descendants(server.pid)
    .filter(matches)
    .map(({ pid }) => pid);

export const daemonOf = (scene) =>
  pidsOf(scene, ({ name, parent }) => name !== "nginx" && parent === scene.server.pid)[0];
export const mastersOf = (scene) => pidsOf(scene, ({ title }) => /^nginx: master/.test(title));
export const workersOf = (scene) => pidsOf(scene, ({ title }) => /^nginx: worker/.test(title));

export const newTool = () => ({ from: newAddress(), headers: curlHeaders() });

export async function assertServed(scene, client = newTool()) {
  assert.equal((await scene.get("/api/berths", client)).status, 200);
}

export const statusOf = ({ server }) => readStatus(server);
export const statusWhen = ({ server }, ...rest) => shows(server, ...rest);

/** Waits for the warning of that name, and gives its text. */
export async function warningOf({ server }, name, timeout) {
  const { warnings } = await warns(server, name, timeout);
  return warnings.find((warning) => warning.name === name).text;
}

/** Runs SQL on a store as its owner's other programs might, and gives what it printed. */
export async function query(store, sql) {
  return (await output("sqlite3", ["-cmd", ".timeout 5000", store, sql])).trim();
}

/**
 * A date for just the processes that get `env`, `seconds` from the real one until `set()` moves it.
 * nginx hands its workers no variable unless `config` is in force.
 */
export function fakeClock(seconds = 0) {
  const library = readdirSync("/usr/lib")
    .map((folder) => `/usr/lib/${folder}/faketime/libfaketime.so.1`)
    .find(existsSync);
  assert.ok(library, "libfaketime is not installed: run scripts/setup test");
  const file = temporaryFile("offset", "");
  const env = {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_DISABLE_SHM: "1",
    NO_FAKE_STAT: "1",
  };
  const kept = Object.keys(env).map((name) => `env ${name};`);
  const set = (offset) => {
    const draft = join(dirname(file), "draft");
    writeFileSync(draft, `${offset < 0 ? "" : "+"}${offset}\n`);
    renameSync(draft, file);
  };
  set(seconds);
  return { env, set, config: `include_main = "${temporaryFile("env.conf", kept.join("\n"))}"\n` };
}
