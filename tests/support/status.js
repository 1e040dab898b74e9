// What `portreeve status` says of a server or a daemon, which is anything with a `state` folder.
import { portreeve } from "./portreeve.js";
import { until } from "./wait.js";

/** What `status --json` prints, also when no daemon answers. */
export async function readStatus({ state }) {
  return JSON.parse((await portreeve(["status", "--json", "--state", state])).stdout);
}

/** Waits until a daemon answers with a status that meets the condition, and returns that. */
export function shows(server, what, condition, timeout) {
  const meets = (status) => status.running && condition(status) && status;
  return until(what, () => readStatus(server).then(meets), { interval: 200, timeout });
}

/** Waits for the warning of that name, and returns the status. */
export function warns(server, wanted, timeout) {
  const isThere = ({ warnings }) => warnings.some(({ name }) => name === wanted);
  return shows(server, `a warning of ${wanted}`, isThere, timeout);
}
