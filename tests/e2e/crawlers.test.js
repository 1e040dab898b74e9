import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startDaemon } from "../support/daemon.js";
import { reverseName, startDns } from "../support/dns.js";
import { navigationHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { repeat } from "../support/scene.js";
import { until } from "../support/wait.js";

const headers = navigationHeaders("Mozilla/5.0 (compatible; TideBot/2.1)");
const crawler = 'crawler tide { agent = "tidebot" domains = {"tide.test"} }';

describe("crawler verification", { concurrency: true }, () => {
  test("only a name within the domain that leads back to the address counts", async (t) => {
    const names = {
      genuine: ["other.test", "Crawl-1.Tide.test"],
      sameEnding: ["hightide.test"],
      domainInFront: ["tide.test.other.test"],
      dotInLabel: [["x.tide", "test"]],
      leadsElsewhere: ["crawl-2.tide.test"],
      nameless: [],
    };
    const from = Object.fromEntries(Object.keys(names).map((key) => [key, newAddress()]));
    const dns = await startDns({
      ...Object.fromEntries(
        Object.keys(names).map((key) => [`PTR ${reverseName(from[key])}`, names[key]]),
      ),
      "A crawl-1.tide.test": ["127.0.0.9", from.genuine],
      "A hightide.test": [from.sameEnding],
      "A tide.test.other.test": [from.domainInFront],
      "A x.tide.test": [from.dotInLabel],
      "A crawl-2.tide.test": ["127.0.0.9"],
    });
    const config = `resolver = "${dns.endpoint}"\n`;
    const rig = await startDaemon(t, config + crawler);
    await rig.get(newAddress(), { headers: navigationHeaders() });
    await Promise.all(Object.values(from).map((address) => rig.get(address, { headers })));
    const status = await rig.shows(
      "every answer",
      ({ counters, networks }) => counters.crawler_impostors + networks.verified_crawlers === 6,
    );
    assert.equal(status.networks.verified_crawlers, 1);

    const crawl = (address) =>
      repeat(150, (index) => rig.get(address, { path: `/?page=${index}`, headers }));
    await until(
      "the crawler to be known to nginx",
      async () => {
        await rig.get(from.genuine, { headers });
        return (await rig.command("explain", from.genuine)).visits.some(
          (each) => each.reason === "crawler",
        );
      },
      { interval: 500 },
    );
    const refusals = (await crawl(from.genuine)).filter((response) => response.policy);
    assert.ok(refusals.length > 0);
    assert.ok(refusals.every((each) => each.status === 429 && each.headers["retry-after"] > 0));
    assert.ok((await crawl(from.sameEnding)).some((response) => response.policy === "block"));
    assert.equal(dns.questions.length, 8, "each address is asked about once, and no reader's");

    rig.configure(config);
    process.kill(rig.daemon.pid, "SIGHUP");
    await rig.shows(
      "the crawler to go with its section",
      ({ networks }) => networks.verified_crawlers === 0,
    );
  });

  test("an IPv6 address is verified too", async (t) => {
    const address = "2001:0db8:0000:0000:0000:0000:00ab:c0de";
    const dns = await startDns({
      [`PTR ${reverseName(address)}`]: ["tide.test"],
      "AAAA tide.test": [address],
    });
    const rig = await startDaemon(t, `resolver = "${dns.endpoint}"\n${crawler}`);
    await rig.get("127.0.0.1", { headers: { ...headers, "X-Real-IP": address } });
    await rig.shows("the crawler", ({ networks }) => networks.verified_crawlers === 1);
  });

  test("a swarm of impostors is held to a rate, and does not starve the crawler", async (t) => {
    const genuine = newAddress();
    const dns = await startDns({
      [`PTR ${reverseName(genuine)}`]: ["tide.test"],
      "A tide.test": [genuine],
    });
    const rig = await startDaemon(t, `resolver = "${dns.endpoint}"\n${crawler}`);
    const started = Date.now();
    await until("the crawler to be verified", async () => {
      await repeat(300, () => rig.get(newAddress(), { headers }));
      await rig.get(genuine, { headers });
      return (await rig.command("status")).networks.verified_crawlers === 1;
    });
    assert.ok(dns.questions.length <= 130 + (Date.now() - started) / 50);
  });
});
