// A denied kind of visitor may hold people, and some of them read in a terminal.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { newAddress } from "../support/network.js";
import { startScene } from "../support/scene.js";
import { newMachine } from "../support/tools.js";
import { until } from "../support/wait.js";

const DUMP = { w3m: ["-o", "display_link_number=1", "-dump"], lynx: ["-width=1000", "-dump"] };

describe("when its kind is denied", { concurrency: true }, () => {
  let scene;
  before(async () => {
    scene = await startScene();
  });
  after(() => scene.stop());

  for (const [program, flags] of Object.entries(DUMP)) {
    it(`${program} gets in by the link on the check page`, async () => {
      const machine = await newMachine(scene.url);
      // Lynx exits with 1 after showing a refusal.
      const show = (url) => machine.run("sh", ["-c", '"$@"; true', "-", program, ...flags, url]);
      await scene.server.command("deny", `agent:${program}`);
      const findLink = async () => /http\S+\/wait\S+/.exec(await show(`${machine.url}/articles/7`));
      const [link] = await until("the check", findLink, { interval: 250 });
      await until("the article", async () => /Article 7/.test(await show(link)), { interval: 500 });
    });
  }

  it("a robot that asks for pages as they do is offered no check", async () => {
    const headers = {
      "User-Agent": "TideBot/2 (+https://bots.example/tide)",
      Accept: "text/html,*/*;q=0.8",
      "Accept-Language": "en",
    };
    await scene.server.command("deny", "agent:TideBot");
    const ask = () => scene.get("/articles/7", { from: newAddress(), headers });
    const { text } = await until("the order", () => ask().then((each) => each.policy && each));
    assert.match(text, /^The operator .* your network or program/);
  });
});
