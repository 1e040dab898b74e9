// The patrol's coverage, its incidents, and the acceptance of a new baseline.
import { get } from "./api.js";
import { confirmThen, openDialog, send, toast } from "./dialogs.js";
import { html, show } from "./dom.js";
import { button, card, counted, empty, figure, quoted, table, tag, when } from "./parts.js";
import { visitTable } from "./visits.js";

/**
 * @typedef {{ name: string, state: string, probed: string | null, probes: number,
 *   notes: Record<string, string> }} Component
 * @typedef {{ id: number, component: string, state: string, opened: string, count: number,
 *   repair: string | null, update: number | null, acceptable: boolean,
 *   findings: { kind: string, subject: string }[] }} Incident
 * @typedef {{ id: number, components: number, acceptable: boolean,
 *   accepted: string | null }} Update
 * @typedef {{ running: boolean, budget: number, tick_ms: number, deadline: number,
 *   longest_wait: number, states: Record<string, number>, component_count: number,
 *   warnings: string[], updates: Update[], components: Component[], incidents: Incident[] }} Patrol
 */

/** @type {Record<string, string>} */
const STATES = {
  finding: "changed",
  unknown: "could not be probed",
  clean: "clean",
  recorded: "fresh baseline",
  new: "not yet probed",
  elsewhere: "probed by another node",
};

/** @param {number} milliseconds */
function duration(milliseconds) {
  const minutes = milliseconds / 60_000;
  const [amount, unit] =
    minutes < 2 ? [minutes * 60, "s"] : minutes < 120 ? [minutes, "min"] : [minutes / 60, "h"];
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${unit}`;
}

/** @param {Incident} incident */
function findingList({ findings, count }) {
  const unlisted = count - findings.length;
  return html(
    "ul.findings",
    {},
    findings.map(({ kind, subject }) =>
      html("li", {}, html("span.faint", {}, `${kind} `), quoted(subject)),
    ),
    unlisted > 0 && html("li.faint", {}, `and ${figure(unlisted)} more`),
  );
}

/** @param {Incident} incident */
function accept(incident) {
  confirmThen(
    { title: `Accept ${incident.component} as it is now?`, verb: "Accept", name: "accept" },
    { subject: incident.component },
    findingList(incident),
    html(
      "p",
      {},
      "Its present state becomes the baseline. Do this only for changes that you know to be your own.",
    ),
  );
}

/** @param {number} id */
async function inspect(id) {
  try {
    const incident = await get("incident", { id: String(id) });
    const writers = `${counted(incident.writer_count, "visit")} wrote to it since the last clean probe.`;
    openDialog(
      `Incident ${id} on ${incident.component}`,
      [
        findingList(incident),
        html("p", {}, writers),
        incident.writer_count > 0 && visitTable(incident.writers),
      ],
      [],
    );
  } catch (error) {
    toast(/** @type {Error} */ (error).message);
  }
}

/** @param {Incident} incident */
function incidentItem(incident) {
  const { id, component, state, opened, repair, update } = incident;
  const isOpen = state === "open";
  return html(
    "li",
    {},
    html(
      "div",
      {},
      html("h3", {}, tag(isOpen ? "finding" : "new", state), component),
      html(
        "p.faint",
        {},
        `Incident ${id}, found `,
        when(opened),
        update !== null && `, part of update ${update}`,
        repair && `. Repair: ${repair}`,
      ),
      isOpen && findingList(incident),
    ),
    html(
      "div.actions",
      {},
      button("Details", () => inspect(id), `Details of incident ${id}`),
      incident.acceptable &&
        button("Accept as baseline", () => accept(incident), `Accept ${component} as baseline`),
    ),
  );
}

/**
 * @param {Update} update
 * @param {Incident} example
 */
function updateCard({ id, components }, example) {
  const count = counted(components, "component");
  const acceptAll = () =>
    confirmThen(
      { title: `Accept update ${id} on ${count}?`, verb: "Accept", name: "accept" },
      { update: id },
      findingList(example),
      html("p", {}, "A component that has changed in any other way keeps its incident."),
    );
  const text = `${count} changed alike (update ${id}). Repairs wait until you accept it.`;
  return html("div.card.offer", {}, html("p", {}, text), button("Accept the update", acceptAll));
}

/** @param {Patrol} report */
function coverage({
  states,
  components,
  component_count,
  budget,
  tick_ms,
  deadline,
  longest_wait,
}) {
  const keys = Object.entries(STATES)
    .filter(([state]) => states[state] > 0)
    .map(([state, text]) =>
      html("span.key", { "data-tone": state }, html("b", {}, figure(states[state])), ` ${text}`),
    );
  const rows = components.map(({ name, state, probed, notes }) => [
    [html("p.line", {}, name), ...Object.values(notes).map((note) => html("p.faint", {}, note))],
    tag(state, STATES[state]),
    probed ? when(probed) : "never",
    button("Probe", () => send("probe", { subject: name }), `Probe ${name} now`),
  ]);
  const unlisted = component_count - components.length;
  return card(
    "Coverage",
    html(
      "p",
      {},
      `Up to ${counted(budget, "probe")} every ${duration(tick_ms)}. No component should wait more than ${duration(deadline * tick_ms)}; the longest wait is now ${duration(longest_wait * tick_ms)}.`,
    ),
    html("p.keys", {}, keys),
    rows.length > 0
      ? table("components", ["Component", "State", "Last probe", ""], rows)
      : empty("No component belongs to this site."),
    unlisted > 0 &&
      empty(
        `And ${figure(unlisted)} more; `,
        html("code", {}, "portreeve patrol --all"),
        " lists them.",
      ),
  );
}

function introduction() {
  return card(
    "The patrol has nothing to watch yet",
    html(
      "p",
      {},
      "It looks for break-ins that got past the filter, such as a changed file or an injected script. Name what to watch in the config, and reload:",
    ),
    html("pre", {}, 'component wiki {\n  path = "/srv/wiki"\n}'),
  );
}

/** @type {import("./main.js").View} */
export async function patrol({ site }, status) {
  if (!status.patrol) {
    return () => show("patrol", introduction());
  }
  /** @type {Patrol} */
  const report = await get("patrol", { site });
  const { incidents, updates } = report;
  // The open incidents are right below, and need no warning.
  const warnings = report.warnings.filter((text) => !text.includes("patrol incidents"));
  return () =>
    show(
      "patrol",
      html(
        "div.view",
        {},
        warnings.map((text) => html("p.notice", {}, html("b", {}, "Warning: "), `${text}.`)),
        updates.map((update) => {
          const example = incidents.find(
            (each) => each.update === update.id && each.state === "open",
          );
          return example && update.acceptable && !update.accepted && updateCard(update, example);
        }),
      ),
      card(
        "Incidents",
        incidents.length > 0
          ? html("ul.rows", {}, incidents.map(incidentItem))
          : empty("The patrol has found nothing."),
      ),
      coverage(report),
    );
}
