// Many clients arriving at a steady rate, whether or not the earlier ones were answered.
import { request } from "./client.js";
import { browserAgent, libraryHeaders } from "./headers.js";
import { newAddress } from "./network.js";

const TICK_MS = 10;

/** A member that asks for one page from a new address, by default under a browser's name. */
export function oneRequestEach(url, headers = (index) => libraryHeaders(browserAgent(index))) {
  return (index) => request(url(index), { from: newAddress(), headers: headers(index) });
}

/**
 * Calls `member(index)`, which returns its last response, `rate` times a second until `stop()`
 * or for `seconds`. `outcomes` lists `{ time, status, policy }`, with status 0 for a failure.
 */
export function startSwarm(member, { rate = 100, seconds = 400 } = {}) {
  const started = Date.now();
  const outcomes = [];
  const launched = [];
  const launch = async (index) => {
    const time = Date.now();
    const { status, policy } = await member(index).catch(() => ({ status: 0 }));
    outcomes.push({ time, status, policy });
  };
  const timer = setInterval(() => {
    const due = Math.min((Date.now() - started) / 1000, seconds) * rate;
    while (launched.length < due) {
      launched.push(launch(launched.length));
    }
  }, TICK_MS).unref();
  return {
    started,
    outcomes,
    /** Of the members launched since `time`, the share that the filter did not refuse. */
    shareAdmitted(time) {
      const recent = outcomes.filter((outcome) => outcome.time >= time);
      return recent.filter((outcome) => !outcome.policy).length / recent.length;
    },
    async stop() {
      clearInterval(timer);
      await Promise.all(launched);
    },
  };
}
