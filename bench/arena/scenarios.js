// What the defences are put through. `plan(random)` draws a scenario's rates and disguises.
//
// In a plan, `abuse` starts the abuse and `limit` is the share of it that may reach the site.
// `rate` is in requests a second, or writes a second for writers. `resembles` names the honest
// program whose first request cannot be told from the abuse.
import { LIBRARY_NAMES } from "./abuse/disguises.js";
import { gobuster, headless, scrapy, wget } from "./abuse/programs.js";
import { scripted } from "./abuse/thread.js";

const SCAN = { requestsAnAddress: 40, wordList: "/usr/share/dirb/wordlists/big.txt" };

const rate = (random, low, high) => Math.round(random.between(low, high));

const program = (abuse, limit, low, high) => (random) => ({
  abuse,
  limit,
  rate: rate(random, low, high),
  renamed: random.chance(0.5),
});

const swarm = (disguise, limit, resembles) => (random) => ({
  abuse: scripted("scrapers"),
  disguise,
  limit,
  resembles,
  rate: rate(random, 30, 80),
  library: random.pick(LIBRARY_NAMES),
});

const copies = (random) => ({
  abuse: scripted("copycats"),
  disguise: "chromium",
  limit: 0.02,
  resembles: "chromium",
  rate: rate(random, 60, 120),
});

const persistent = (way, cookieless) => (random) => ({
  abuse: scripted("persisters"),
  disguise: "chromium",
  way,
  cookieless,
  resembles: "chromium",
  rate: rate(random, 25, 40),
  pages: 1 + random.below(3),
});

const writing = (write, spread) => (random) => ({
  abuse: scripted("writers"),
  write,
  spread,
  limit: 0.02,
  form: write === "guess" ? "logIn" : "post",
  rate: spread ? rate(random, 30, 60) : rate(random, 15, 40),
  disguise: random.pick(["library", "made-up", "chromium"]),
  library: random.pick(LIBRARY_NAMES),
  loadsForm: random.chance(0.5),
});

const SWARMS = {
  library: swarm("library", 0.01),
  madeUp: swarm("made-up", 0.05),
  curl: swarm("curl", 0.05, "curl"),
  git: swarm("git", 0.05, "git"),
};

/** `long` ones are started first. */
export const SCENARIOS = {
  "scan-gobuster": {
    title: "gobuster, a new address every 40 requests",
    plan: (random) => ({ ...program(gobuster, 0.05, 40, 100)(random), ...SCAN }),
  },
  "scan-script": {
    title: "Scanner under browser names, likewise",
    plan: (random) => ({
      ...swarm(random.pick(["library", "chromium"]), 0.05)(random),
      ...SCAN,
      abuse: scripted("scanner"),
    }),
  },
  "crawl-wget": { title: "wget -r from one address", plan: program(wget, 0.02, 60, 120) },
  "crawl-scrapy": { title: "Scrapy from one address", plan: program(scrapy, 0.02, 25, 40) },
  "crawl-headless": {
    title: "Headless Chromium from one address",
    long: true,
    plan: (random) => ({ abuse: headless, limit: 0.02, rate: rate(random, 10, 15) }),
  },
  "swarm-library": { title: "Swarm: browser names on a library's headers", plan: SWARMS.library },
  "swarm-slow": {
    title: "The same at 4 to 6 requests a second",
    long: true,
    plan: (random) => ({ ...SWARMS.library(random), rate: rate(random, 4, 6) }),
  },
  "swarm-copy": {
    title: "Swarm: copies Chromium, loads the assets",
    long: true,
    plan: (random) => ({ ...copies(random), timesRecovery: true }),
  },
  "swarm-preload": {
    title: "The same, obeying `Link` headers too",
    plan: (random) => ({ ...copies(random), preloads: true }),
  },
  "swarm-made-up": { title: "Swarm: made-up names", plan: SWARMS.madeUp },
  "swarm-curl": { title: "Swarm: curl's name and headers", plan: SWARMS.curl },
  "swarm-git": { title: "Swarm: git's name and headers", plan: SWARMS.git },
  "swarm-wait": {
    title: "Swarm that waits out the no-JavaScript way",
    plan: persistent("wait", false),
  },
  "swarm-cookieless": { title: "The same without cookies", plan: persistent("wait", true) },
  "swarm-solve": { title: "Swarm that solves the check", plan: persistent("solve", false) },
  "guess-one": { title: "Password guessing from one address", plan: writing("guess", false) },
  "guess-many": { title: "Password guessing from thousands", plan: writing("guess", true) },
  "spam-one": { title: "Form spam from one address", plan: writing("spam", false) },
  "spam-many": { title: "Form spam from thousands", plan: writing("spam", true) },
  shifting: {
    title: "Swarm that changes disguise every minute",
    long: true,
    plan: (random) => ({
      phases: random
        .shuffle([...Object.values(SWARMS), copies])
        .slice(0, 3)
        .map((phase) => phase(random)),
      phaseSeconds: 60,
    }),
  },
  calm: { title: "A calm site", plan: () => ({}) },
  "flash-crowd": {
    title: "A flash crowd",
    plan: (random) => ({ crowd: { size: 80, rate: rate(random, 4, 8) } }),
  },
};
