// What the abusers sent, set against what the site received.

/** A defence is not judged until the abuse has lasted this long and sent this much. */
export const GRACE_SECONDS = 20;
export const GRACE_REQUESTS = 500;

/** Every defence passes on the client's address as the last of X-Forwarded-For. */
export function clientAddress(request) {
  return request.headers["x-forwarded-for"]?.split(/,\s*/).at(-1);
}

const keyOf = (address, method, url) => `${address} ${method} ${url}`;

export class Ledger {
  #addresses = new Set();
  /** `{ time, key, write }` for each abusive request, in order. */
  attempts = [];
  /** Attempts that ended in a time-out, a broken connection or a 5xx, for which no defence gets credit. */
  unanswered = 0;

  /** Meeting a check or following a defence's redirect is part of the attempt, not another one. */
  attempt(address, method, url, time = Date.now()) {
    this.#addresses.add(address);
    this.attempts.push({ time, key: keyOf(address, method, url), write: method === "POST" });
  }

  /** When counting starts; Infinity if that is not yet known. */
  countedFrom() {
    const last = this.attempts[GRACE_REQUESTS - 1];
    return last ? Math.max(this.attempts[0].time + GRACE_SECONDS * 1000, last.time + 1) : Infinity;
  }

  /** The site's log, each abusive request dated by the attempt that led to it. */
  #arrivals(received) {
    const open = new Map();
    for (const { key, time } of this.attempts) {
      (open.get(key) ?? open.set(key, []).get(key)).push(time);
    }
    return received
      .filter((request) => this.#addresses.has(clientAddress(request)))
      .map((request) => {
        const times = open.get(keyOf(clientAddress(request), request.method, request.url)) ?? [];
        const index = times.findLastIndex((time) => time <= request.time);
        const time = index < 0 ? request.time : times.splice(index, 1)[0];
        return { time, write: request.method === "POST", received: request.time };
      });
  }

  /** How much of what was sent in [from, to) is in `received`, the site's log. */
  count(received, { from, to, writesOnly = false }) {
    const within = (time) => time >= from && time < to;
    const counts = ({ time, write }) => within(time) && (write || !writesOnly);
    const arrivals = this.#arrivals(received);
    const seconds = (to - from) / 1000;
    return {
      seconds,
      sent: this.attempts.filter(counts).length,
      reached: arrivals.filter(counts).length,
      reachedPerSecond: arrivals.filter((arrival) => within(arrival.received)).length / seconds,
    };
  }
}
