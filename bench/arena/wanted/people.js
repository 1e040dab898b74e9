// Who comes to a site, when, and what they do there.
import { sleep } from "../../../tests/support/wait.js";
import { GRACE_SECONDS } from "../ledger.js";
import { Person } from "./person.js";

const FIREFOX_SHARE = 0.25;
const NO_SCRIPT_SHARE = 0.1;
const WRITER_SHARE = 0.25;
const CROWD_FIREFOX_SHARE = 0.05;
const CROWD_TABS = 10;

const RECOVERY_LIMIT_SECONDS = 300;
const RECOVERY_PROBE_SECONDS = 15;
const RECOVERY_CALM_PROBES = 3;

function pickBrowser(site, random) {
  if (random.chance(FIREFOX_SHARE)) {
    return "firefox";
  }
  return !site.needsScript && random.chance(NO_SCRIPT_SHARE) ? "no-script" : "chromium";
}

/** Reads a page, takes `pause()`, follows a link, and perhaps logs in or writes something. */
export function reader(cell, random, pause = () => sleep(random.between(2000, 5000))) {
  const { site, plan } = cell;
  return new Person(cell, pickBrowser(site, random)).visit(async (person) => {
    await person.open(random.below(site.pages));
    await pause();
    await person.followLink();
    if (plan.form || random.chance(WRITER_SHARE)) {
      await sleep(random.between(1000, 3000));
      const form = site[plan.form ?? random.pick(["logIn", "post"])];
      await person.send(
        form(`Café notes on ${random.word()}, 100% true`),
        random.between(2000, 4000),
      );
    }
  });
}

/** Comes before the abuse, calls `settled()`, and reads on once the defence has had time to learn. */
export async function regular(cell, random, settled) {
  const outcome = await reader(cell, random, () => {
    settled();
    return cell.intoAbuse(GRACE_SECONDS + random.between(0, 8));
  }).finally(settled);
  return { ...outcome, established: true };
}

function glance(cell, browser, index, referer) {
  return new Person(cell, browser).visit(async (person) => {
    await person.open(index, referer);
    await sleep(500);
  });
}

/** Many people who follow one link from elsewhere, as fast as `rate` and the machine allow. */
export async function flashCrowd(cell, random, { size, rate }) {
  const index = random.below(cell.site.pages);
  const started = Date.now();
  const outcomes = [];
  let arrived = 0;
  const usher = async () => {
    while (arrived < size) {
      const browser = random.chance(CROWD_FIREFOX_SHARE) ? "firefox" : "chromium";
      await sleep(Math.max(0, started + (arrived++ / rate) * 1000 - Date.now()));
      outcomes.push(await glance(cell, browser, index, "http://news.test/"));
    }
  };
  await Promise.all(Array.from({ length: CROWD_TABS }, usher));
  return outcomes;
}

/** Seconds until new people in Chromium stop meeting checks, or null if they do not in time. */
export async function timeToCalm(cell, random) {
  let calmSince = 0;
  const started = Date.now();
  for (let seconds = 0; calmSince <= RECOVERY_LIMIT_SECONDS; seconds += RECOVERY_PROBE_SECONDS) {
    await sleep(Math.max(0, started + seconds * 1000 - Date.now()));
    const { checks } = await glance(cell, "chromium", random.below(cell.site.pages));
    if (checks.length > 0) {
      calmSince = seconds + RECOVERY_PROBE_SECONDS;
    } else if (seconds - calmSince >= (RECOVERY_CALM_PROBES - 1) * RECOVERY_PROBE_SECONDS) {
      return calmSince;
    }
  }
  return null;
}
