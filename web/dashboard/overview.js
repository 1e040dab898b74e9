// At a glance: is the site under abuse, what is being done, and at what price.
import { get } from "./api.js";
import { policiesIn, showChart } from "./chart.js";
import { send } from "./dialogs.js";
import { byId, html, show } from "./dom.js";
import { showKinds } from "./kinds.js";
import {
  button,
  card,
  counted,
  figure,
  percent,
  quoted,
  sum,
  table,
  tag,
  toggles,
  when,
} from "./parts.js";
import { adjust, linkTo, linkToVisits } from "./place.js";

/**
 * @typedef {{ site: string, mode: string, since: string, visits_per_second: number, cause: string,
 *   policy: string, visitor_kind?: string }} Alarm
 * @typedef {{ name: string, admin: string, started: string, is_this: boolean, requests: number,
 *   refused: number, components: number, open_incidents: number }} FleetNode
 * @typedef {{ connected: boolean, nodes: FleetNode[] }} Fleet
 * @typedef {{ fleet?: Fleet, mode: string, alarms: Alarm[], alarm_count: number, last_evidence: string | null,
 *   site_modes: Record<string, string>, observed_by_nginx: "none" | "some" | "all",
 *   requests: Record<string, number>, warnings: { name: string, text: string }[],
 *   patrol?: { open_incidents: number }, demo?: { url: string, seconds_left: number } }} Status
 */

const ALARMS_SHOWN = 4;
/** An alarm outlasts its abuse by minutes, during which its rate fades below this. */
const EASED_VISITS_PER_SECOND = 0.1;
const SPANS = { "3m": "3 min", "1h": "Hour", "1d": "Day", "7d": "Week" };
/** @type {Record<string, string>} */
const MEASURES = {
  pass: "They still pass while it learns what works.",
  sandbox: "Those who look like them can read, but not write without a check.",
  throttle: "Those who look like them share one small budget.",
  check: "Those who look like them meet a check, which real browsers pass by themselves.",
};

/** @param {number} perSecond */
function pace(perSecond) {
  const [rate, unit] = perSecond < 1 ? [60 * perSecond, "minute"] : [perSecond, "second"];
  return rate < 1 ? "Hardly any visits now" : `${counted(Math.round(rate), "visit")} a ${unit}`;
}

/** @param {Alarm} alarm */
function alarmItem({ site, mode, since, visits_per_second, cause, policy, visitor_kind }) {
  const measure =
    mode === "observe"
      ? "Nothing is done about it, since the site is only observed."
      : (MEASURES[policy] ?? "Those who look like them get this policy of yours.");
  return html(
    "li",
    {},
    tag(policy),
    html(
      "p",
      {},
      html("b", {}, `${pace(visits_per_second)}${site && ` on ${site}`}: ${cause}. `),
      `${measure} `,
      html("span.faint", {}, "Began ", when(since), ". "),
      visitor_kind && html("a", { href: linkToVisits(visitor_kind) }, "See them"),
    ),
  );
}

/**
 * @param {Status} status
 * @returns {[tone: string, title: string, text?: string]}
 */
function verdictOf({ alarms, mode, observed_by_nginx, last_evidence, patrol }) {
  if (alarms.some((alarm) => alarm.mode === "observe")) {
    return ["block", "Under abuse, and only observing"];
  }
  if (alarms.length > 0) {
    if (alarms.every((alarm) => alarm.visits_per_second < EASED_VISITS_PER_SECOND)) {
      return ["throttle", "Little abuse now, but still on guard"];
    }
    const held = alarms.every(({ policy }) => policy !== "pass");
    return ["check", held ? "Under abuse, and holding it off" : "Under abuse, and learning"];
  }
  if (!last_evidence) {
    return ["new", "Waiting for visits", "None has come since the daemon started."];
  }
  return mode === "observe" || observed_by_nginx === "all"
    ? [
        "new",
        "Calm, and only observing",
        "No swarm is under way. Nobody would be restricted if one came.",
      ]
    : [
        "clean",
        patrol?.open_incidents ? "Traffic is calm" : "All calm",
        "No swarm is under way. A visit that misbehaves alone is still blocked.",
      ];
}

/**
 * @param {Status} status
 * @param {string} site
 */
function showVerdict(status, site) {
  const [tone, title, text] = verdictOf(status);
  const fiercest = [...status.alarms].sort((a, b) => b.visits_per_second - a.visits_per_second);
  const unlisted = status.alarm_count - ALARMS_SHOWN;
  const modes = site || status.mode === "observe" ? [] : Object.values(status.site_modes);
  const observed = modes.filter((mode) => mode === "observe").length;
  byId("verdict").dataset.tone = tone;
  show(
    "verdict",
    html("h2", { "aria-live": "polite" }, title),
    text ? html("p", {}, text) : html("ul", {}, fiercest.slice(0, ALARMS_SHOWN).map(alarmItem)),
    observed > 0 && html("p.faint", {}, `Only observed: ${counted(observed, "site")}.`),
    unlisted > 0 && html("p.faint", {}, `And ${counted(unlisted, "more alarm")}.`),
    ["some", "all"].includes(status.observed_by_nginx) &&
      html(
        "p.faint",
        {},
        html("code", {}, "portreeve observe"),
        ` in nginx's config leaves ${status.observed_by_nginx} recent visits unrestricted, whatever the mode here.`,
      ),
  );
}

/**
 * @param {NonNullable<Status["demo"]>} demo
 * @param {boolean} isLearnt
 */
function demoCard({ url, seconds_left }, isLearnt) {
  const site = html("a", { href: url, target: "_blank", rel: "noreferrer" }, "the demo site");
  const text =
    seconds_left > 0
      ? [
          `The swarm runs for ${seconds_left} s more. `,
          ...(isLearnt
            ? ["Open ", site, " and see if you notice."]
            : ["At first it gets in, while the filter gathers evidence."]),
        ]
      : [
          "Watch it learn: send ",
          site,
          " a minute of scrapers and scanners, each from a new loopback address.",
        ];
  const press = () => send("swarm", { subject: seconds_left > 0 ? "stop" : "start" });
  return html(
    "div.card.offer",
    {},
    html("p", {}, text),
    button(seconds_left > 0 ? "Stop the swarm" : "Send a swarm", press),
  );
}

/** @param {Status} status */
function showAdvice({ alarms, demo, warnings, patrol }) {
  const incidents = patrol?.open_incidents ?? 0;
  const href = linkTo({ view: "patrol" });
  show(
    "advice",
    demo && demoCard(demo, alarms.length > 0),
    incidents > 0 &&
      html(
        "p.notice",
        {},
        "The patrol has ",
        html("a", { href }, counted(incidents, "open incident")),
        ".",
      ),
    warnings
      .filter(({ name }) => name !== "patrol")
      .map(({ text }) => html("p.notice", {}, html("b", {}, "Warning: "), `${text}.`)),
  );
}

/** @param {Fleet} fleet */
function fleetCard({ connected, nodes }) {
  const patrols = nodes.some(({ components }) => components > 0);
  const rows = [...nodes]
    .sort((a, b) => `${a.name} ${a.admin}`.localeCompare(`${b.name} ${b.admin}`))
    .map(({ name, admin, started, is_this, requests, refused, components, open_incidents }) => [
      [quoted(name), is_this && html("span.faint", {}, " (this one)")],
      quoted(admin),
      when(started),
      figure(requests),
      figure(refused),
      ...(patrols ? [figure(components), figure(open_incidents)] : []),
    ]);
  return card(
    connected ? `Fleet of ${counted(nodes.length, "node")}` : "Fleet, as last seen",
    html("p.faint", {}, "The figures above are those of all nodes together."),
    table(
      "nodes",
      [
        "Node",
        "Admin",
        "Started",
        "Requests",
        "Refused",
        ...(patrols ? ["Components", "Incidents"] : []),
      ],
      rows,
    ),
  );
}

/** @param {import("./chart.js").Traffic} traffic */
function showFigures(traffic) {
  const total = (/** @type {string} */ name) => sum(traffic.counters[name]);
  const requests = sum(policiesIn(traffic).map((policy) => total(`requests.${policy}`)));
  const [refused, bothered, wanted] = ["refused", "bothered_outcomes", "wanted_outcomes"].map(
    total,
  );
  const passed = `${percent(total("requests.pass"), requests)} unrestricted`;
  const figures = [
    ["Requests", figure(requests), requests > 0 ? passed : "in this period"],
    [
      "Load spared",
      percent(refused, requests),
      `${counted(refused, "request")} kept from the site`,
    ],
    [
      "People bothered",
      figure(bothered),
      `of ${counted(wanted, "wanted visit")} met a check or refusal`,
    ],
  ];
  show(
    "figures",
    figures.map(([name, value, note]) =>
      html(
        "div",
        {},
        html("dt", {}, name),
        html("dd.value", {}, value),
        html("dd.faint", {}, note),
      ),
    ),
  );
}

/** @type {import("./main.js").View} */
export async function overview({ site, span }, status) {
  span = Object.hasOwn(SPANS, span) ? span : status.demo ? "3m" : "1h";
  const [traffic, { kinds }] = await Promise.all([
    get("traffic", { site, span }),
    get("kinds", { site }),
  ]);
  return () => {
    showVerdict(status, site);
    showAdvice(status);
    show(
      "span",
      toggles(SPANS, span, (value) => adjust({ span: value })),
    );
    showFigures(traffic);
    showChart(traffic);
    byId("sampled").hidden = !site;
    byId("observed").hidden = status.mode !== "observe" && status.observed_by_nginx !== "all";
    showKinds(kinds);
    show("fleet", status.fleet && fleetCard(status.fleet));
  };
}
