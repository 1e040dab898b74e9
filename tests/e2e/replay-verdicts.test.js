// Whom `portreeve replay` restricts in invented logs, and whom it leaves alone.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import * as log from "../support/access-log.js";
import { replayText, restrictedShare } from "../support/replay.js";

const SCRIPT = "python-requests/2.31";
const crowd = (options) =>
  log.readers({ count: 3000, seconds: 7200, random: log.seeded(5), ...options });

const seeksScripts = (how) =>
  log.scanner(how).map((one, i) => (i % 7 === 6 ? { ...one, path: `/config${i}.js` } : one));

const meetsTokens = (how) => log.scanner(how).map((one, i) => ({ ...one, size: 9000 + (i % 9) }));

const ABUSERS = {
  "a scanner": ["scanner", log.scanner, { gap: 0.2 }],
  "a slow scanner": ["scanner", log.scanner, { gap: 30 }],
  "a scanner that is answered 200": ["scanner", log.scanner, { gap: 1, status: 200, size: 2271 }],
  "a scanner that is answered 301": ["scanner", log.scanner, { gap: 5, status: 301 }],
  "a scanner of scripts that is answered 200": [
    "scanner",
    seeksScripts,
    { gap: 1, status: 200, size: 2271 },
  ],
  "a scanner that is answered a few bytes": [
    "scanner",
    log.scanner,
    { gap: 1, status: 200, size: 120, agent: SCRIPT },
  ],
  "a scanner that is answered a page with a token": [
    "scanner",
    meetsTokens,
    { gap: 1, status: 200 },
  ],
  "a guesser that is answered 422": ["guesser", log.guesser, { gap: 2, status: 422 }],
  "a guesser": ["guesser", log.guesser, { gap: 2, agent: SCRIPT }],
  "a slow guesser": ["guesser", log.guesser, { gap: 60, path: "/xmlrpc.php", size: 403 }],
  "a slow guesser that names the form": [
    "guesser",
    log.guesser,
    { gap: 40, referrer: "https://wiki.example/login" },
  ],
  "a scanner of one name's endings": [
    "scanner",
    (how) => log.series(how, (i) => ({ path: `/.env.${i}` })),
    { gap: 1, status: 404, agent: log.CHROME },
  ],
  "a guesser that is redirected": ["guesser", log.guesser, { gap: 2, status: 302 }],
  "a guesser of Basic passwords": [
    "guesser",
    log.series,
    { gap: 1, path: "/", status: 401, user: "admin", agent: SCRIPT },
  ],
};

const HONEST = {
  "a monitor": [{ gap: 10, path: "/", agent: "Monitor/2" }],
  "a monitor of a missing page": [{ gap: 10, path: "/health", status: 404, agent: "Monitor/2" }],
  "a monitor of a redirect": [{ gap: 30, path: "/", status: 301, agent: "Monitor/2" }],
  "a feed reader": [{ gap: 30, agent: "Feeds/1" }, (i) => ({ path: `/tag/${i % 30}/feed` })],
  "a monitor with an old password": [
    { gap: 10, path: "/", status: 401, user: "m", agent: "Monitor/2" },
  ],
  "a reader of feeds that have moved": [
    { gap: 1, status: 301, agent: "Feeds/1" },
    (i) => ({ path: `/${"abcdefghijklmnopqrst"[i % 20]}/feed` }),
  ],
  "a reader of a wiki's feeds": [
    { gap: 0.5, agent: "Feeds/1" },
    (i) => ({ path: `/index.php?title=${i}&feed=atom`, size: 4000 + i }),
  ],
  "a person among photos": [
    { gap: 0.05, agent: log.CHROME, referrer: "https://wiki.example/" },
    (i) => ({ path: ["/", "/app.js"][i] ?? `/api/items/${i}/thumbnail`, size: 9000 + 100 * i }),
  ],
  "a monitor of a redirect that gets past caches": [
    { gap: 20, status: 301, agent: "Monitor/2" },
    (i) => ({ path: `/?t=${i}` }),
  ],
  "a monitor with a browser's name": [{ gap: 12, path: "/", agent: log.CHROME, time: log.START }],
  "a tab whose log-in has expired": [
    { gap: 10, agent: log.CHROME, referrer: "https://wiki.example/" },
    (i) =>
      [{ path: "/" }, { path: "/app.js", size: 700 }][i] ?? {
        method: "POST",
        path: "/ajax",
        status: 403,
      },
  ],
  "a webhook": [{ gap: 1, method: "POST", path: "/notify", size: 2, agent: "Hooks/1" }],
  "an API's client": [{ gap: 0.5, size: 300, agent: SCRIPT }, (i) => ({ path: `/items/${i}` })],
  "a package manager": [{ gap: 0.1, agent: "APT/1.3" }, (i) => ({ path: `/pool/${i}.deb` })],
  "a caller that is refused": [
    { gap: 1, method: "POST", path: "/ajax", status: 401, agent: "Site/6" },
  ],
  git: [{ gap: 1, method: "POST", path: "/a.git/git-upload-pack", agent: "git/2.39" }],
  "a person in a web app": [
    { gap: 0.7, agent: log.CHROME, referrer: "https://wiki.example/" },
    (i) => ({
      path: ["/", "/app.js"][i] ?? `/items/${i}`,
      method: i % 3 === 2 ? "POST" : "GET",
      size: 900 + i,
    }),
  ],
};

const names = [...Object.keys(ABUSERS), ...Object.keys(HONEST)];
const addressOf = (name) => `192.0.2.${names.indexOf(name) + 1}`;
const base = (name) => ({ address: addressOf(name), count: 600, time: log.START + 600 });
const abusers = Object.entries(ABUSERS).map(([name, [, act, how]]) =>
  act({ ...base(name), ...how }),
);
const honest = Object.entries(HONEST).map(([name, [how, each]]) =>
  log.series({ ...base(name), ...how }, each),
);
const peopleIn = (list) => list.filter(({ address }) => !address.startsWith("192."));
const visitOf = (list, name) => list.find(({ address }) => address === addressOf(name));

function assertHonestPass(list) {
  const bothered = Object.keys(HONEST).filter((name) => visitOf(list, name).restricted > 0);
  assert.deepEqual(
    bothered.map((name) => [name, visitOf(list, name)]),
    [],
  );
}

describe("replay's verdicts", () => {
  it("restrict persistent abusers, and neither people nor honest tools", async () => {
    const { list } = await replayText(log.logOf([crowd(), ...abusers, ...honest]));
    for (const [name, [kind]] of Object.entries(ABUSERS)) {
      const visit = visitOf(list, name);
      assert.deepEqual([name, visit.verdict, visit.kind], [name, "unwanted", kind]);
      assert.ok(restrictedShare([visit]) >= 0.95, `${name}: ${visit.restricted}`);
    }
    assertHonestPass(list);
    assert.ok(restrictedShare(peopleIn(list)) < 0.01);
  });

  it("find a swarm of one-off visits among people", async () => {
    const time = log.START + 3600;
    const swarm = log.swarm({ first: 1e5, count: 6000, gap: 0.3, time, random: log.seeded(6) });
    const members = new Set(swarm.map(({ address }) => address));
    const { list } = await replayText(log.logOf([crowd(), swarm, ...honest]));
    assert.ok(restrictedShare(list.filter(({ address }) => members.has(address))) > 0.9);
    assert.ok(restrictedShare(list.filter(({ address }) => !members.has(address))) < 0.01);
    assertHonestPass(list);
  });

  it("cover each visit of a flood, of which nginx would report a sample", async () => {
    const flood = log.swarm({
      first: 1e5,
      count: 40_000,
      gap: 0.0005,
      time: log.START + 3600,
      random: log.seeded(6),
    });
    const last = new Set(flood.slice(-10_000).map(({ address }) => address));
    const { list } = await replayText(log.logOf([crowd(), flood]));
    const unwanted = list.filter(
      ({ address, verdict }) => last.has(address) && verdict === "unwanted",
    );
    assert.ok(unwanted.length > 0.9 * last.size, `${unwanted.length} of ${last.size}`);
  });

  it("do not hold it against people that their assets are cached", async () => {
    const { list } = await replayText(log.logOf([crowd({ count: 10000, cachedShare: 0.8 })]));
    assert.ok(restrictedShare(list) < 0.01);
  });

  it("do not hold it against people that assets are not logged", async () => {
    const pages = crowd().filter(({ path }) => path.startsWith("/wiki/"));
    const { list, warnings } = await replayText(log.logOf([pages]));
    assert.ok(restrictedShare(list) < 0.01);
    assert.match(warnings[0], /hardly any browser/);
  });

  it("excuse a site's broken links, but not probes by HEAD that follow a page", async () => {
    const referrer = "https://wiki.example/";
    const visit = (how, then) =>
      log.series(
        { count: 300, referrer, ...how },
        (i) => [{ path: "/" }, { path: "/a.js", size: 70 }][i] ?? then(i),
      );
    const renderer = visit({ address: "192.0.2.1", agent: "Render/1", gap: 3 }, (i) =>
      i % 5 === 2 ? { path: `/${i}/`, size: 3000 + 50 * i } : { path: `/${i}/a.css`, status: 404 },
    );
    const prober = visit({ address: "192.0.2.2", agent: log.CHROME, gap: 0.1 }, (i) => ({
      method: "HEAD",
      path: `/old${i}`,
      status: 404,
    }));
    const { list } = await replayText(log.logOf([renderer, prober]));
    const share = (client) => restrictedShare(list.filter(({ address }) => address === client));
    assert.equal(share("192.0.2.1"), 0);
    assert.ok(share("192.0.2.2") >= 0.95);
  });

  it("take what follows a preflight for the calls of an app on another host", async () => {
    const app = { address: "192.0.2.1", agent: log.CHROME, referrer: "https://app.example/" };
    const calls = log.series({ ...app, count: 600, gap: 0.5 }, (i) => ({
      method: i % 2 === 0 ? "OPTIONS" : "GET",
      path: `/pupils/${i >> 1}/`,
      size: 700 + 9 * i,
    }));
    assert.equal((await replayText(log.logOf([calls]))).restricted, 0);
  });

  it("keep off a scanner that comes back for the same few paths", async () => {
    const burst = (n) =>
      log.scanner({ address: "192.0.2.1", count: 8, gap: 0.1, time: log.START + n * 28800 });
    const others = log.scanner({ address: "192.0.2.1", count: 20, gap: 0.1, time: log.START - 99 });
    const { list } = await replayText(
      log.logOf([others, ...Array.from({ length: 60 }, (_, n) => burst(n))]),
    );
    assert.ok(restrictedShare(list) > 0.8);
  });

  it("name a scanner by its misses, also if its pace earned the last block", async () => {
    const client = { address: "192.0.2.1", count: 200, agent: SCRIPT };
    const pages = log.series({ ...client, gap: 0.1, time: log.START + 86400 }, (i) => ({
      path: `/${i}`,
      size: 1000 + 99 * i,
    }));
    const [visit] = (await replayText(log.logOf([log.scanner({ ...client, gap: 1 }), pages]))).list;
    assert.deepEqual([visit.reason, visit.kind], ["pace", "scanner"]);
  });

  it("name a short burst and a returning probe for what they are", async () => {
    const probe = { address: "192.0.2.2", agent: log.CHROME, status: 404, path: "/.env" };
    const burst = log.scanner({ address: "192.0.2.1", count: 40, gap: 0.05, agent: SCRIPT });
    burst[0].method = "POST";
    const { list } = await replayText(
      log.logOf([burst, log.series({ ...probe, count: 6, gap: 7200 })]),
    );
    const kinds = Object.fromEntries(list.map(({ address, kind }) => [address, kind]));
    assert.equal(kinds["192.0.2.1"], "scanner");
    assert.match(kinds["192.0.2.2"], /stray|scanner/);
  });

  for (const [how, ending] of Object.entries({ "not logged": "", blank: ' "-" "-"' })) {
    it(`go by conduct alone where agents are ${how}`, async () => {
      const common = (request) => log.combinedLine(request).replace(/ "[^"]*" "[^"]*"$/, ending);
      const { list, warnings } = await replayText(
        log.logOf([crowd(), ...abusers, ...honest], common),
      );
      assert.equal(restrictedShare(peopleIn(list)), 0);
      assert.ok(restrictedShare([visitOf(list, "a scanner that is answered 200")]) >= 0.95);
      assertHonestPass(list);
      assert.match(warnings[0], /no user agents/);
    });
  }
});
