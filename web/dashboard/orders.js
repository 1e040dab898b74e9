// What the operator has ordered, and the way to undo it.
import { get } from "./api.js";
import { order, undo } from "./dialogs.js";
import { byId, html, show } from "./dom.js";
import { button, card, empty, scopeOf, table, tag, when } from "./parts.js";
import { linkToVisits } from "./place.js";

/**
 * @typedef {{ subject: string, site: string, effect: string, expires: string | null }} Override
 * @typedef {{ site: string, mode: string }} Mode
 * @typedef {{ time: string, actor: string, action: string, subject: string, site: string }} Action
 */

const OVERRIDES_SHOWN = 200;

/** @param {Override} override */
function overrideRow({ subject, site, effect, expires }) {
  return [
    [tag(effect), " ", html("a", { href: linkToVisits(subject) }, subject)],
    scopeOf(site),
    expires ? ["ends ", when(expires)] : "until undone",
    button("Undo", () => undo(effect, subject, site), `Undo ${effect} ${subject}`),
  ];
}

/** @param {Mode} row */
function modeRow({ site, mode }) {
  return [
    [tag("new", "mode"), ` ${mode}`],
    scopeOf(site),
    "until undone",
    button("Undo", () => undo("mode", mode, site), `Undo the mode of ${scopeOf(site)}`),
  ];
}

/** @param {Action} row */
function actionRow({ time, actor, action, subject, site }) {
  return [`${action} ${subject}`, scopeOf(site), when(time), `by ${actor}`];
}

/** @type {import("./main.js").View} */
export async function orders({ site }) {
  /** @type {{ overrides: Override[], modes: Mode[], actions: Action[] }} */
  const { overrides, modes, actions } = await get("orders", { site });
  const inForce = [...modes.map(modeRow), ...overrides.slice(0, OVERRIDES_SHOWN).map(overrideRow)];
  const past = actions.map(actionRow);
  return () =>
    show(
      "order-list",
      card(
        "In force",
        inForce.length > 0
          ? table("orders", ["Order", "Site", "Lasts", ""], inForce)
          : empty("Nothing, apart from what the config file lays down."),
        overrides.length > OVERRIDES_SHOWN &&
          empty("These are the newest; ", html("code", {}, "portreeve deny --list"), " has all."),
      ),
      past.length > 0 && card("History", table("orders", ["Order", "Site", "When", "Who"], past)),
    );
}

const form = /** @type {HTMLFormElement} */ (byId("new-order"));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { value } = /** @type {HTMLButtonElement} */ (event.submitter);
  order(/** @type {"allow" | "deny" | "forget"} */ (value), form.subject.value.trim());
});
