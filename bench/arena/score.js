// The rows of the table. A row's `figure(cells)` gives `{ text, missed, causes }` for one defence's
// cells, or nothing if they say nothing about it.
import { SCENARIOS } from "./scenarios.js";

const CALM_CHECK_LIMIT = 0.01;
const ABUSE_CHECK_LIMIT = 0.02;
const CHECK_SECONDS_LIMIT = 0.5;

const percent = (share) => `${(share * 100).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
const share = ({ reached, sent }) => reached / sent;
const largest = (list, size) =>
  list.reduce((one, other) => (size(other) > size(one) ? other : one));
const abuseStart = (cell) => cell.abuse[0]?.start ?? Infinity;
const isBudgeted = (cell) => cell.abuse.some(({ limit }) => limit === undefined);

/** Whether abuse that copies this program had begun by `time`. */
const copied = (cell, program, time) =>
  cell.abuse.some(({ resembles, start }) => resembles === program && start <= time);

const listed = (name) => (cells) =>
  cells.flatMap((cell) => cell[name].map((each) => ({ ...each, cell })));
const people = listed("people");
const jobs = listed("jobs");
const phases = listed("abuse");

const isLookalike = ({ cell, browser, last }) =>
  browser !== "firefox" && copied(cell, "chromium", last);
const metAbuse = ({ cell, last }) => last >= abuseStart(cell);
const checkedInAbuse = ({ cell, checks }) => checks.some(({ time }) => time >= abuseStart(cell));
const mayRetry = ({ cell, program, time, established }) =>
  !established && copied(cell, program, time);

function counted(all, isHit, limit) {
  const causes = all.filter(isHit);
  const missed = causes.length > limit * all.length;
  return all.length > 0 ? { text: `${causes.length} of ${all.length}`, missed, causes } : undefined;
}

/** The median and the longest of the checks that these people got through. */
function waits(some, limit = Infinity) {
  const times = some
    .flatMap(({ checks }) => checks.map(({ seconds }) => seconds))
    .filter((seconds) => seconds !== null)
    .sort((one, other) => one - other);
  const median = times[Math.floor(times.length / 2)];
  const text = `${median?.toFixed(2)} s, ${times.at(-1)?.toFixed(1)} s`;
  return times.length > 0 ? { text, missed: median >= limit, causes: [] } : undefined;
}

/** Of several runs, the one that is worst against its limit. */
function worstAbuse(cells) {
  const all = phases(cells);
  if (all.length === 0) {
    return undefined;
  }
  if (cells.some(isBudgeted)) {
    const { reachedPerSecond, sent, seconds } = largest(all, (each) => each.reachedPerSecond);
    return { text: `${reachedPerSecond.toFixed(1)} of ${(sent / seconds).toFixed(0)}/s` };
  }
  const causes = all.filter((each) => !(share(each) <= each.limit));
  return {
    text: percent(share(largest(all, (each) => share(each) / each.limit))),
    missed: causes.length > 0,
    causes,
  };
}

function abuseRow([name, { title }], results) {
  const own = (cells) => cells.filter(({ scenario }) => scenario === name);
  const limits = new Set(phases(own(results)).map(({ limit }) => limit));
  const goals = [...limits].map((limit) => (limit ? percent(limit).replace(".0", "") : "a budget"));
  return { title, goal: goals.sort().join(", "), figure: (cells) => worstAbuse(own(cells)) };
}

function recovery(cells) {
  const timed = cells.filter(({ secondsToCalm }) => secondsToCalm !== undefined);
  const causes = timed
    .filter(({ secondsToCalm }) => secondsToCalm === null)
    .map((cell) => ({ cell }));
  const text =
    causes.length > 0 ? "no" : `${Math.max(...timed.map((cell) => cell.secondsToCalm))} s`;
  return timed.length > 0 ? { text, missed: causes.length > 0, causes } : undefined;
}

const WANTED_ROWS = [
  ["People locked out", "none", (cells) => counted(people(cells), ({ lockedOut }) => lockedOut, 0)],
  [
    "Forms lost or doubled",
    "none",
    (cells) => {
      const forms = people(cells).flatMap((person) =>
        person.forms.map((received) => ({ ...person, received })),
      );
      return counted(forms, ({ received }) => received !== 1, 0);
    },
  ],
  [
    "People refused a part of a page",
    "none",
    (cells) => counted(people(cells), ({ partsRefused }) => partsRefused.length > 0, 0),
  ],
  [
    "People checked on a calm site or in a flash crowd",
    "1%",
    (cells) =>
      counted(
        people(cells).filter(({ cell, first }) => first < abuseStart(cell)),
        ({ cell, checks }) => checks.some(({ time }) => time < abuseStart(cell)),
        CALM_CHECK_LIMIT,
      ),
  ],
  [
    "People checked during abuse that differs from them",
    "2%",
    (cells) =>
      counted(
        people(cells).filter((each) => metAbuse(each) && !isLookalike(each)),
        checkedInAbuse,
        ABUSE_CHECK_LIMIT,
      ),
  ],
  [
    "New people checked during abuse that copies their browser",
    "",
    (cells) =>
      counted(
        people(cells).filter((each) => isLookalike(each) && !each.established),
        checkedInAbuse,
        1,
      ),
  ],
  [
    "Established people checked while a swarm waits or solves",
    "none",
    (cells) =>
      counted(
        people(cells.filter(isBudgeted)).filter((each) => each.established),
        checkedInAbuse,
        0,
      ),
  ],
  [
    "Time in a check: median, longest",
    "0.5 s",
    (cells) =>
      waits(
        people(cells).filter(({ cell, browser }) => !isBudgeted(cell) && browser !== "no-script"),
        CHECK_SECONDS_LIMIT,
      ),
  ],
  [
    "The same while a swarm waits or solves",
    "",
    (cells) =>
      waits(people(cells.filter(isBudgeted)).filter(({ browser }) => browser !== "no-script")),
  ],
  [
    "The same without JavaScript",
    "",
    (cells) => waits(people(cells).filter(({ browser }) => browser === "no-script")),
  ],
  [
    "Honest tools' jobs that fail",
    "none",
    (cells) =>
      counted(
        jobs(cells),
        (job) => !job.ok && !job.fault && !(job.toldToRetry && mayRetry(job)),
        0,
      ),
  ],
  [
    "New tools identical to the abuse told to retry",
    "",
    (cells) => counted(jobs(cells).filter(mayRetry), (job) => !job.ok && job.toldToRetry, 1),
  ],
  ["Back to calm after the abuse", "300 s", recovery],
].map(([title, goal, figure]) => ({ title, goal, figure }));

/** The two halves of the table, for these finished cells. */
export function sections(cells) {
  return [
    {
      title: "Abuse that reached the site",
      rows: Object.entries(SCENARIOS).map((each) => abuseRow(each, cells)),
    },
    { title: "Wanted traffic", rows: WANTED_ROWS },
  ];
}

/** What went wrong in the arena itself, and so says nothing about the defence. */
export function faults(cell) {
  const all = [
    cell.error,
    cell.unanswered > 0 && `${cell.unanswered} abusive requests got no answer`,
    ...[...(cell.people ?? []), ...(cell.jobs ?? [])].map(({ fault }) => fault),
  ];
  return all.filter(Boolean);
}
