// The kinds of visitor, each with its policy and the evidence for it.
import { order, undo } from "./dialogs.js";
import { html, show } from "./dom.js";
import { button, counted, empty, figure, percent, quoted, scopeOf, tag, when } from "./parts.js";
import { linkToVisits } from "./place.js";

/**
 * @typedef {{ subject: string, name: string, policy: string, outcomes: number, last: string,
 *   addresses: number, verdicts: Record<string, number>, evidence: string[], agents: string[],
 *   agent_count: number, override?: { effect: string, site: string } }} Kind
 */

/** @param {Kind} kind */
function names({ agents, agent_count }) {
  const label = agent_count > 1 ? `${counted(agent_count, "name")}, such as ` : "Calls itself ";
  return html("p.line.faint", {}, agents[0] ? [label, quoted(agents[0])] : "Gives no name");
}

/** @param {Kind} kind */
function reach({ subject, name, verdicts, outcomes, agents, agent_count }) {
  const wanted = percent(verdicts.wanted, outcomes);
  return html(
    "div.aside",
    {},
    html("p", {}, html("b", {}, `${name}. `), `${wanted} of their visits were judged wanted.`),
    agents.map((agent) => html("p.line", {}, quoted(agent))),
    agent_count > agents.length &&
      html("p.faint", {}, `and ${counted(agent_count - agents.length, "more name")}`),
    html("code.faint", {}, subject),
  );
}

/** @param {Kind} kind */
function actions(kind) {
  const { subject, name, override } = kind;
  if (override) {
    const state = override.effect === "allow" ? "Allowed" : "Denied";
    const press = () => undo(override.effect, subject, override.site);
    return [html("span.faint", {}, `${state} on ${scopeOf(override.site)}`), button("Undo", press)];
  }
  return [
    button("Allow", () => order("allow", subject, { note: reach(kind) }), `Allow ${name}`),
    button("Deny", () => order("deny", subject, { note: reach(kind) }), `Deny ${name}`),
  ];
}

/** @param {Kind} kind */
function item(kind) {
  const { subject, name, policy, outcomes, addresses, verdicts, evidence, last } = kind;
  const judged = Object.entries(verdicts)
    .filter(([, count]) => count > 0)
    .sort(([, a], [, b]) => b - a)
    .map(([verdict, count]) =>
      html("span.key", { "data-tone": verdict }, `${percent(count, outcomes)} ${verdict}`),
    );
  const places = counted(addresses, "address");
  return html(
    "li",
    {},
    html(
      "div",
      {},
      html("h3", {}, tag(policy), html("a", { href: linkToVisits(subject) }, name)),
      names(kind),
      html(
        "p",
        {},
        evidence.join(" ").replace(/\d+/g, (count) => figure(Number(count))),
      ),
      html(
        "p.keys",
        {},
        judged,
        html("span.faint", {}, `${counted(outcomes, "visit")} from ${places}, last `, when(last)),
      ),
    ),
    html("div.actions", {}, actions(kind)),
  );
}

/** @param {Kind[]} kinds */
export function showKinds(kinds) {
  show(
    "kinds",
    kinds.length > 0
      ? html("ul.rows", {}, kinds.map(item))
      : empty("None yet. A visit is judged about five seconds after it starts."),
  );
}
