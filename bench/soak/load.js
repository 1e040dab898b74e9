// The load under which each fault happens: a swarm that is being held off, and new readers.
import assert from "node:assert/strict";
import { heldOff, newBrowserClient, readPage, startScene } from "../../tests/support/scene.js";

const READERS_A_SECOND = 5;

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** The seconds that `action` takes, as text. */
export async function timed(action) {
  const began = performance.now();
  await action();
  return `${((performance.now() - began) / 1000).toFixed(1)} s`;
}

/** The status is 200 if the reader got the page, with or without a check. */
async function read(scene, path) {
  const client = newBrowserClient();
  const { status, policy } = await readPage(scene.url, path, client);
  const isTheirs = ({ url, headers }) => url === path && headers["x-real-ip"] === client.from;
  return {
    status: policy === "check" && scene.site.requests.some(isTheirs) ? 200 : status,
    policy,
  };
}

/**
 * Runs `fault(scene, swarm)`, which gives lines of results, and adds those of the load. A fault
 * that cuts open connections may fail `cuts` readers. The other options are startScene()'s.
 */
export async function underLoad({ cuts = 0, ...options }, fault) {
  const scene = await startScene(options);
  let swarm, readers;
  try {
    swarm = await heldOff(scene.scrape());
    readers = scene.swarm((index) => read(scene, `/articles/${index % 20}`), {
      rate: READERS_A_SECOND,
    });
    const began = Date.now();
    const results = await fault(scene, swarm);
    await heldOff(swarm);
    await readers.stop();
    const failed = readers.outcomes.filter(({ status }) => status !== 200);
    assert.ok(failed.length <= cuts, `readers failed: ${JSON.stringify(failed)}`);
    return [
      ...results,
      `${readers.outcomes.length - failed.length} of ${readers.outcomes.length} readers got their page, ` +
        `${readers.outcomes.filter(({ policy }) => policy).length} after a check; ` +
        `${percent(swarm.shareAdmitted(began))} of the swarm got in`,
    ];
  } finally {
    await Promise.all([swarm?.stop(), readers?.stop()]);
    await scene.server.stop();
    scene.site.stop();
  }
}
