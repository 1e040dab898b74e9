// The date is set while nginx and the daemon run. libfaketime sets it for them alone.
import assert from "node:assert/strict";
import { it } from "node:test";
import { fakeClock, newTool, statusWhen } from "../support/faults.js";
import { getBlocked, heldOff, inScene, newBrowserClient, readPage } from "../support/scene.js";

const YEAR = 365 * 86400;

it("an alarm and a block hold when the clock jumps either way, and status tells of it", () => {
  const clock = fakeClock();
  return inScene({ env: clock.env, config: clock.config }, async (scene) => {
    const swarm = await heldOff(scene.scrape());
    for (const [offset, told] of [
      [YEAR, `forward by ${YEAR} s`],
      [-3600, `back by ${YEAR + 3600} s`],
    ]) {
      const scanner = newTool();
      await getBlocked(scene.url, scanner);
      clock.set(offset);
      const dated = (time) => Math.abs((Date.parse(time) - Date.now()) / 1000 - offset) < 600;
      const status = await statusWhen(scene, "a new model", (now) => dated(now.model_published));
      assert.match(status.warnings.find(({ name }) => name === "clock").text, RegExp(told));
      assert.ok(dated(status.alarms[0].since));
      await heldOff(swarm);
      assert.equal((await scene.get("/articles/1", scanner)).policy, "block");
      assert.equal((await readPage(scene.url, "/articles/1", newBrowserClient())).status, 200);
    }
  });
});
