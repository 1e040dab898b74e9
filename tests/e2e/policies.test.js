// The milder policies withhold what they should, and no more.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { describe, it } from "node:test";
import { curlHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { reply } from "../support/origin.js";
import { heldOff, inScene, newBrowserClient, passCheck, withHeaders } from "../support/scene.js";
import { sleep, until } from "../support/wait.js";

const DOWNLOAD = randomBytes(3 << 20);
const routes = {
  "/download": (_, response) => reply(response, 200, "application/zip", DOWNLOAD),
  "/history": (_, response) => reply(response, 200, "text/html", "Every revision"),
};

function post(scene, client) {
  const form = { Origin: scene.url, "Content-Type": "application/x-www-form-urlencoded" };
  return scene.get("/notes", { ...withHeaders(client, form), method: "POST", body: "text=hello" });
}

describe("policies", { concurrency: true }, () => {
  it("a sandboxed visit reads on, and needs the check to write or to reach a sensitive path", () =>
    inScene({ routes, config: 'sensitive = {"/history"}' }, async (scene) => {
      await heldOff(scene.swarm(() => post(scene, newBrowserClient())));
      const client = await until("a visit to be sandboxed", async () => {
        const newcomer = newBrowserClient();
        return (await post(scene, newcomer)).policy === "sandbox" && newcomer;
      });
      assert.equal((await scene.get("/articles/1", client)).status, 200);
      const refusal = await scene.get("/history", client);
      assert.equal(refusal.policy, "sandbox");
      const cleared = withHeaders(client, { Cookie: await passCheck(scene.url, client, refusal) });
      assert.equal((await scene.get("/history", cleared)).status, 200);
      assert.equal((await post(scene, cleared)).status, 200);
    }));

  it("a throttled newcomer that heeds Retry-After gets its download whole, at a limited rate", () =>
    inScene({ routes }, async (scene) => {
      await heldOff(scene.scrape(() => curlHeaders()));
      const slowDownload = async () => {
        const client = { from: newAddress(), headers: curlHeaders() };
        let answer, started;
        const deadline = Date.now() + 60_000;
        do {
          await sleep(1000 * Number(answer?.headers["retry-after"] ?? 0));
          started = Date.now();
          answer = await scene.get("/download", client);
        } while (answer.policy === "throttle" && Date.now() < deadline);
        assert.ok(answer.body.equals(DOWNLOAD));
        return Date.now() - started > 4000;
      };
      await until("a download to be slowed", slowDownload, { timeout: 60_000 });
    }));
});
