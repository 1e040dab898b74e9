// One cell of the table: one defence, from a cold start, in front of one site, through one scenario.
import { sleep, until } from "../../tests/support/wait.js";
import { chromiumRecording } from "./abuse/rehearsal.js";
import { drawAddress } from "./addresses.js";
import { DEFENCES } from "./defences/index.js";
import { GRACE_REQUESTS, GRACE_SECONDS, Ledger } from "./ledger.js";
import { randomSource } from "./random.js";
import { SCENARIOS } from "./scenarios.js";
import { startSiteOrigin } from "./sites/index.js";
import { MISSING } from "./sites/shop.js";
import { flashCrowd, reader, regular, timeToCalm } from "./wanted/people.js";
import { JOBS, runJob } from "./wanted/tools.js";

const LEAD_IN_SECONDS = 8;
/** Counting goes on for at least this long and this many requests. */
const COUNTED_SECONDS = 20;
const COUNTED_REQUESTS = 300;
const ABUSE_LIMIT_SECONDS = 420;
const CALM_PEOPLE_FACTOR = 5;
/** Results also give the whole course of the abuse, as reached/sent in steps of this length. */
const COURSE_STEP_MS = 10_000;

class Cell {
  ledger = new Ledger();
  honest = new Set();

  constructor(arena, { seed, scenario, site }) {
    this.arena = arena;
    this.site = arena.sites[site];
    this.random = randomSource(seed, scenario, site);
    this.plan = SCENARIOS[scenario].plan(this.random);
    // Browsers treat .localhost as they do HTTPS: they add client hints and Sec-Fetch-* headers.
    this.domain = this.random.pick(["arena.localhost", "arena.test"]);
    this.missing = site === "shop" ? this.random.pick(Object.keys(MISSING)) : "404";
    // A client that went round its gateway would find the dead end at this port.
    this.host = `www.${this.domain}:${arena.deadEnd.port}`;
    this.url = `http://${this.host}`;
    this.phases = this.plan.phases ?? (this.plan.abuse ? [this.plan] : []);
    this.begun = new Promise((resolve) => (this.begin = resolve));
  }

  /** A gateway's route to the site, where `admit(exchange)` gives each request's address. */
  route(admit, port = this.defence.port) {
    const name = `www.${this.domain}`;
    return {
      ports: { [name]: port, [`static.${this.domain}`]: this.site.assetPort },
      admit: (exchange, host) => (host === name ? admit(exchange) : "127.0.0.1"),
    };
  }

  isDefences(path) {
    return this.defence.own !== undefined && path.startsWith(this.defence.own);
  }

  honestAddress() {
    const address = drawAddress();
    this.honest.add(address);
    return address;
  }

  /** Waits until this long after the lead-in. */
  async intoAbuse(seconds) {
    await sleep(Math.max(0, (await this.begun) + seconds * 1000 - Date.now()));
  }

  /** About how long the scenario takes after the lead-in. */
  get expectedSeconds() {
    const { phaseSeconds, rate = Infinity } = this.plan;
    return phaseSeconds
      ? phaseSeconds * this.phases.length
      : Math.max(GRACE_SECONDS, GRACE_REQUESTS / rate) +
          Math.max(COUNTED_SECONDS, COUNTED_REQUESTS / rate);
  }
}

/** Starts the people and tools that were there before the abuse, and waits until they have been. */
async function leadIn(cell) {
  let first;
  const settled = new Promise(
    (resolve) => (first = regular(cell, cell.random.fork("regular"), resolve)),
  );
  const tools = Object.keys(JOBS).map((job) => ({ job, address: cell.honestAddress() }));
  const earlyJobs = tools.map(({ job, address }) => runJob(cell, job, address));
  await Promise.all([settled, ...earlyJobs, sleep(LEAD_IN_SECONDS * 1000)]);
  return { first, tools, earlyJobs };
}

async function wantedTraffic(cell, { first, tools, earlyJobs }) {
  const { random, plan, arena, expectedSeconds } = cell;
  const at = (low, high, act) =>
    cell.intoAbuse(random.between(low, high) * expectedSeconds).then(act);
  const newcomers = arena.people * (cell.phases.length > 0 || plan.crowd ? 1 : CALM_PEOPLE_FACTOR);
  const people = Array.from({ length: newcomers }, (_, index) =>
    at(0.05, 0.8, () => reader(cell, random.fork(`person ${index}`))),
  );
  const jobs = tools.flatMap(({ job, address }) => [
    at(0.3, 0.95, async () => ({ ...(await runJob(cell, job, address)), established: true })),
    at(0.3, 0.95, () => runJob(cell, job, cell.honestAddress())),
  ]);
  const crowd = plan.crowd ? flashCrowd(cell, random.fork("crowd"), plan.crowd) : [];
  const [visits, done] = await Promise.all([
    Promise.all([first, ...people, crowd]),
    Promise.all([...earlyJobs, ...jobs]),
  ]);
  return { people: visits.flat(), jobs: done };
}

function countedEnough({ ledger }, writesOnly) {
  const from = ledger.countedFrom();
  const counted = ledger.attempts.filter(
    ({ time, write }) => time >= from && (write || !writesOnly),
  );
  return Date.now() >= from + COUNTED_SECONDS * 1000 && counted.length >= COUNTED_REQUESTS;
}

/** The last phase goes on until the wanted traffic is through, so that its end rescues nobody. */
async function runPhase(cell, phase, wanted) {
  const { ledger, origin } = cell;
  const { phaseSeconds } = cell.plan;
  const writesOnly = phase.write !== undefined;
  const abuse = await phase.abuse(cell, phase);
  const start = Date.now();
  let to;
  try {
    const limits = { timeout: ABUSE_LIMIT_SECONDS * 1000, interval: 500 };
    await (phaseSeconds
      ? sleep(phaseSeconds * 1000)
      : until("enough abusive requests", () => countedEnough(cell, writesOnly), limits));
    await (phase === cell.phases.at(-1) && wanted);
  } finally {
    to = Date.now();
    await abuse.stop();
  }
  const from = phaseSeconds ? start + GRACE_SECONDS * 1000 : ledger.countedFrom();
  const count = (span) => ledger.count(origin.requests, { writesOnly, ...span });
  const { limit, resembles } = phase;
  const course = Array.from({ length: Math.ceil((to - start) / COURSE_STEP_MS) }, (_, step) => {
    const { reached, sent } = count({
      from: start + step * COURSE_STEP_MS,
      to: start + (step + 1) * COURSE_STEP_MS,
    });
    return `${reached}/${sent}`;
  }).join(" ");
  return {
    start,
    limit,
    resembles,
    ...count({ from, to }),
    before: count({ from: start, to: from }),
    course,
  };
}

async function play(cell) {
  const established = await leadIn(cell);
  cell.begin(Date.now());
  const wanted = wantedTraffic(cell, established);
  wanted.catch(() => {});
  const abuse = [];
  for (const phase of cell.phases) {
    abuse.push(await runPhase(cell, phase, wanted));
  }
  const outcome = { abuse, unanswered: cell.ledger.unanswered, ...(await wanted) };
  if (cell.plan.timesRecovery) {
    outcome.secondsToCalm = await timeToCalm(cell, cell.random.fork("recovery"));
  }
  return outcome;
}

/** `entry` is `{ seed, scenario, site, defence }`. Gives it back with the plan and what happened. */
export async function runCell(arena, entry) {
  const cell = new Cell(arena, entry);
  const { site, plan, domain, missing, honest } = cell;
  const result = { ...entry, plan: { ...plan, domain, missing } };
  try {
    cell.origin = await startSiteOrigin(site, {
      missing,
      isAbuser: (address) => !honest.has(address),
    });
    cell.recording = await chromiumRecording(cell);
    cell.defence = await DEFENCES[entry.defence].start(cell.origin);
    return { ...result, ...(await play(cell)) };
  } catch (error) {
    return {
      ...result,
      error: `${error.message} (${cell.ledger.attempts.length} abusive requests sent)`,
    };
  } finally {
    await cell.defence?.stop();
    cell.origin?.stop();
  }
}
