// What the maker of a state fixture and its test have in common.
import { join } from "node:path";
import { projectFolder, startServe } from "./portreeve.js";
import { oneRequestEach, startSwarm } from "./swarm.js";

export const fixturesFolder = join(projectFolder, "tests/fixtures/state");

/** Serves the `site` of a fixture's folder, with its `state` and `portreeve.conf`. */
export function serveFixture(folder, env) {
  const args = ["--config", join(folder, "portreeve.conf"), "--root", join(folder, "site")];
  return startServe({ state: join(folder, "state"), args, env });
}

export function scrapeFixture({ url }) {
  return startSwarm(
    oneRequestEach((index) => `${url}/?page=${index}`),
    { rate: 50, backlog: 100 },
  );
}

const pick = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));

/** What the commands say of a state. A later release must say the same. */
export async function askOfState({ command }) {
  const { overrides, modes, actions } = await command("allow", "--list");
  const { incidents } = await command("patrol", "incidents", "--all");
  return {
    token: (await command("dashboard")).token,
    overrides: pick(overrides, "subject", "site", "effect", "time", "expires"),
    modes: pick(modes, "site", "mode"),
    actions: pick(actions, "time", "action", "subject"),
    alarms: pick((await command("status")).alarms, "site", "kind", "since"),
    visits: pick(
      (await command("explain", "127.1.0.2")).visits,
      "time",
      "agent",
      "policy",
      "verdict",
    ),
    incidents: pick(incidents, "id", "component", "opened", "closed"),
  };
}
