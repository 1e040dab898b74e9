// Many clients arriving at a steady rate, without waiting for the earlier ones.
import { requestAsTold } from "./client.js";
import { browserAgent, libraryHeaders } from "./headers.js";
import { newAddress } from "./network.js";
import { until } from "./wait.js";

const TICK_MS = 20;

const shareOf = (outcomes) => outcomes.filter(({ policy }) => !policy).length / outcomes.length;

/** A member that asks for one page from a new address, by default under a browser's name. */
export function oneRequestEach(url, headers = (index) => libraryHeaders(browserAgent(index))) {
  return (index) => requestAsTold(url(index), { from: newAddress(), headers: headers(index) });
}

/**
 * Calls `member(index)`, which returns its last response, `rate` times a second until `stop()`
 * or for `seconds`, pausing while `backlog` of them are unanswered.
 * `outcomes` lists `{ time, status, policy }`, with status 0 for a failure.
 */
export function startSwarm(member, { rate = 100, seconds = 400, backlog = Infinity } = {}) {
  const started = Date.now();
  const outcomes = [];
  const pending = new Set();
  let launched = 0;
  const launch = async (index) => {
    const time = Date.now();
    const { status, policy } = await member(index).catch(() => ({ status: 0 }));
    outcomes.push({ time, status, policy });
  };
  let next = started;
  const timer = setInterval(() => {
    while (next <= Date.now() && pending.size < backlog && launched < rate * seconds) {
      const flight = launch(launched++).finally(() => pending.delete(flight));
      pending.add(flight);
      next += 1000 / rate;
    }
    if (pending.size >= backlog) {
      next = Date.now();
    }
  }, TICK_MS).unref();
  return {
    started,
    outcomes,
    /** Of the members launched since `time`, the share that the filter did not refuse. */
    shareAdmitted: (time) => shareOf(outcomes.filter((outcome) => outcome.time >= time)),
    /**
     * Waits for five seconds' worth of the members launched after `grace` seconds, and gives the share
     * that was not refused. A swarm that fell behind first gets to send what it would have by then.
     */
    async shareAdmittedAfter(grace) {
      const late = () =>
        outcomes.slice(rate * grace).filter(({ time }) => time >= started + grace * 1000);
      await until("the swarm", () => late().length >= rate * 5, { timeout: 120_000 });
      return shareOf(late());
    },
    async stop() {
      clearInterval(timer);
      await Promise.all(pending);
    },
  };
}
