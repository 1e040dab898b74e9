// CPU time a request of one server against another's.
import { marked, mean, repeat, sorted } from "../support/figures.js";
import { cpuMicroseconds, interleave } from "./load.js";
import { withServers } from "./servers.js";

const WARM_UP_SECONDS = 2;

export const RATIO_HEAD = ["", "Portreeve, µs", "Other, µs", "Ratio", "Range", "At most"];

/** Gives microseconds a request for both servers. Each is charged also while the other is loaded. */
async function measureRound(servers, loads, seconds) {
  const spent = () => servers.map(({ pids }) => cpuMicroseconds(pids));
  const before = spent();
  const requests = await interleave(loads, seconds);
  return spent().map((after, side) => (after - before[side]) / requests[side]);
}

export async function compare(site, { title, goal, loads, servers: kinds }, { rounds, seconds }) {
  const pairs = await withServers(site, kinds, async (...servers) => {
    const pair = await loads(...servers);
    await interleave(pair, WARM_UP_SECONDS);
    return repeat(rounds, () => measureRound(servers, pair, seconds));
  });
  const ratios = sorted(pairs.map(([one, other]) => one / other));
  // A median would leave out what the daemon does only now and then.
  const costs = [0, 1].map((side) => mean(pairs.map((pair) => pair[side])));
  const ratio = (value) =>
    goal < 1 ? `1/${(1 / value).toFixed(goal < 0.1 ? 0 : 1)}` : value.toFixed(2);
  return [
    title,
    ...costs.map((cost) => cost.toFixed(1)),
    marked(ratio(costs[0] / costs[1]), costs[0] / costs[1] <= goal),
    `${ratio(ratios[0])} to ${ratio(ratios.at(-1))}`,
    ratio(goal),
  ];
}
