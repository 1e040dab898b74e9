// Waiting for a condition instead of for a guessed time.
import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Polls until `condition` gives a truthy value, and returns it. `what` names it in the error. */
export async function until(what, condition, { timeout = 30_000, interval = 50 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) {
      return value;
    }
    if (Date.now() > deadline) {
      throw new Error(`Waited ${timeout} ms in vain for ${what}`);
    }
    await sleep(interval);
  }
}
