// Asks before anything is changed, and says what the daemon did.
import { post } from "./api.js";
import { byId, html } from "./dom.js";
import { button, scopeOf } from "./parts.js";
import { currentPlace, refresh } from "./place.js";

/** @typedef {import("./dom.js").Child} Child */

const TOAST_MS = 8000;
const DURATIONS = { "1h": "An hour", "1d": "A day", "7d": "A week", "": "Until I undo it" };
const EFFECTS = {
  allow: "Every request from there passes, whatever it does.",
  deny: "Every request from there is refused, with no check to get past. That includes any person who shares the address.",
  forget: "Its stored visits, overrides and blocks are deleted, and it gets a fresh start.",
};
const EFFECTS_ON_KIND = {
  allow:
    "Abuse that looks like them no longer restricts them. Anyone can imitate them, so a visit's own misconduct still blocks it.",
  deny: "Programs are refused, honest ones of this kind too. Browsers meet the check instead, which people pass without a click.",
};

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

/**
 * @param {Child} title
 * @param {Child[]} content
 * @param {Child[]} buttons
 * @param {string} [leaving] the text of the last button, which has the focus
 */
export function openDialog(title, content, buttons, leaving = "Close") {
  const leave = button(leaving, () => dialog.close());
  const actions = html("div.actions", {}, buttons, leave);
  const form = html("form", {}, html("h2", { id: "dialog-title" }, title), content, actions);
  dialog.replaceChildren(form);
  if (!dialog.open) {
    dialog.showModal();
  }
  leave.focus();
  return /** @type {HTMLFormElement} */ (form);
}

/**
 * Sends `body`, with the values of any fields in `content`, once the operator agrees.
 * @param {{ title: string, verb: string, name: string }} question `name` is the endpoint's
 * @param {Record<string, string | number>} body
 * @param {...Child} content
 */
export function confirmThen({ title, verb, name }, body, ...content) {
  const fault = html("p.notice", { role: "alert", hidden: true });
  const form = openDialog(title, [...content, fault], [html("button.primary", {}, verb)], "Cancel");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    try {
      const { text, doubts = [] } = await post(name, { ...body, ...fields });
      toast([text, ...doubts].join(" "));
      dialog.close();
      refresh();
    } catch (error) {
      fault.textContent = /** @type {Error} */ (error).message;
      fault.hidden = false;
    }
  };
}

/**
 * For what is harmless enough to need no question.
 * @param {string} name
 * @param {Record<string, string | number>} body
 */
export async function send(name, body) {
  toast((await post(name, body).catch((error) => ({ text: error.message }))).text);
  refresh();
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} choices
 * @param {string} chosen
 */
function choice(label, name, choices, chosen) {
  const options = Object.entries(choices).map(([value, text]) =>
    html("option", { value, selected: value === chosen }, text),
  );
  return html("label", {}, label, html("select", { name }, options));
}

/**
 * @param {"allow" | "deny" | "forget"} name
 * @param {string} subject
 * @param {{ site?: string, note?: Child }} [about] `site` is offered beside every site, and
 *   `note` describes a kind of visitor
 */
export function order(name, subject, { site = currentPlace().site, note } = {}) {
  const verb = name[0].toUpperCase() + name.slice(1);
  const isKind = name !== "forget" && /^(kind|agent):/.test(subject);
  const sites = { "": "Every site", [site]: site };
  confirmThen(
    { title: `${verb} ${note ? "this kind of visitor" : subject}?`, verb, name },
    { subject },
    note,
    html("p", {}, isKind ? EFFECTS_ON_KIND[name] : EFFECTS[name]),
    html(
      "div.fields",
      {},
      name !== "forget" && choice("For", "for", DURATIONS, "1d"),
      site && choice("On", "site", sites, currentPlace().site),
    ),
  );
}

/**
 * Rows move up as others go, so without the question a double click would undo two.
 * @param {string} effect "allow", "deny" or "mode"
 * @param {string} subject
 * @param {string} site
 */
export function undo(effect, subject, site) {
  const isMode = effect === "mode";
  confirmThen(
    { title: "Undo this order?", verb: "Undo", name: isMode ? "mode" : "undo" },
    { subject: isMode ? "default" : subject, site },
    html("p", {}, html("code", {}, `${effect} ${subject}`), ` on ${scopeOf(site)}`),
  );
}

/**
 * @param {string} mode
 * @param {string} site
 */
export function switchMode(mode, site) {
  const verb = mode === "on" ? "Protect" : "Only observe";
  const effect =
    mode === "on"
      ? "The filter acts on what it decides, within two seconds."
      : "The filter goes on judging and recording, but restricts nobody. Abuse reaches the site.";
  confirmThen(
    { title: `${verb} ${scopeOf(site)}?`, verb, name: "mode" },
    { subject: mode, site },
    html("p", {}, effect, !site && " A site with a mode of its own keeps it."),
  );
}
