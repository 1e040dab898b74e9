// The cases that also run on calm sites, while swarms that copy a browser are being held off.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { reverseName, startDns } from "../support/dns.js";
import { navigationHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { admitted, assertRefusal, heldOff, repeat } from "../support/scene.js";
import { until } from "../support/wait.js";
import { evasionCases } from "./cases/evasion.js";
import { refusalCases } from "./cases/refusals.js";
import { setStage } from "./cases/stage.js";
import { tokenCases } from "./cases/tokens.js";

const crawler = {
  from: newAddress(),
  headers: navigationHeaders("Mozilla/5.0 (compatible; TideBot/2.1)"),
};
const dns = await startDns({
  [`PTR ${reverseName(crawler.from)}`]: ["crawl.tide.test"],
  "A crawl.tide.test": [crawler.from],
});

describe("while swarms pose as a browser and as a crawler", () => {
  const stage = setStage(
    `resolver = "${dns.endpoint}" crawler tide { agent = tidebot domains = tide.test }`,
  );
  let swarms;

  // Looking like the swarm is enough.
  stage.suspect = (client) =>
    until("a check", async () => {
      const answer = await stage.scene.get("/articles/1", client);
      return answer.status === 403 && answer;
    });

  before(async () => {
    const browser = (index) => ({ ...navigationHeaders(), Cookie: index % 2 ? "a=b" : undefined });
    swarms = [browser, () => crawler.headers].map((headers) => stage.scene.scrape(headers));
    await Promise.all(swarms.map((swarm) => heldOff(swarm)));
  });

  describe("all at once", { concurrency: true }, () => {
    describe("refusals", { concurrency: 1 }, () => refusalCases(stage));
    describe("the check", { concurrency: true }, () => tokenCases(stage));
    describe("evasion", { concurrency: 1 }, () => evasionCases(stage));
  });

  it("the genuine crawler gets in, and for its pace is only asked to wait", async () => {
    const { scene } = stage;
    const isKnown = async () => {
      await scene.get("/articles/0", crawler);
      const { visits } = await scene.server.command("explain", crawler.from);
      return visits.some(({ reason }) => reason === "crawler");
    };
    await until("the crawler to be known to nginx", isKnown, { interval: 500, timeout: 60_000 });
    const responses = await repeat(150, (index) => scene.get(`/articles/${index}`, crawler));
    assert.equal(admitted(responses.slice(0, 20)), 20);
    const refusals = responses.filter(({ policy }) => policy);
    assert.deepEqual(
      [...new Set(refusals.map(({ status, policy }) => `${status} ${policy}`))],
      ["429 throttle"],
    );
    refusals.forEach(assertRefusal);
  });

  it("the swarms are still held off", () => Promise.all(swarms.map((swarm) => heldOff(swarm))));
});
