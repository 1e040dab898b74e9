// The words and small pieces that several views share.
import { html } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

export const POLICIES = ["pass", "sandbox", "throttle", "check", "block"];

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

/** @param {number} count */
export const figure = (count) => count.toLocaleString("en");

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const ending = noun.endsWith("s") ? "es" : "s";
  return `${figure(count)} ${noun}${count === 1 ? "" : ending}`;
}

/** @param {number[]} numbers */
export const sum = (numbers = []) => numbers.reduce((total, each) => total + each, 0);

/**
 * Never rounds some to none, or nearly all to all.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole > 0 ? Math.min((100 * part) / whole, 100) : 0;
  if (share > 0 && share < 1) {
    return share < 0.1 ? "<0.1%" : `${share.toFixed(1)}%`;
  }
  return `${share < 100 ? Math.min(Math.round(share), 99) : 100}%`;
}

/** @param {string} time such as "2027-01-04T11:12:43Z" */
export function when(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, each]) => Math.abs(seconds) >= 1.5 * each) ?? UNITS[3];
  const text = relative.format(Math.round(seconds / size), unit).replace(".", "");
  return html("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}

/** @param {string} site */
export const scopeOf = (site) => site || "every site";

/**
 * A visitor's own text, set apart so that it cannot pass for the dashboard's or reorder it.
 * @param {string} text
 */
export const quoted = (text) => html("bdi.quoted", { dir: "ltr", title: text }, text);

/**
 * @param {string} tone a policy, verdict or state, which picks the colour
 * @param {string} [text]
 */
export const tag = (tone, text = tone) => html("span.tag", { "data-tone": tone }, text);

/**
 * @param {string} text
 * @param {() => unknown} click
 * @param {string} [label] for a screen reader, where many buttons have the same text
 */
export const button = (text, click, label) =>
  html("button", { type: "button", click, "aria-label": label }, text);

/**
 * @param {Record<string, string>} choices their texts by value
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function toggles(choices, chosen, choose) {
  return Object.entries(choices).map(([value, text]) => {
    const click = () => value !== chosen && choose(value);
    return html("button", { "aria-pressed": String(value === chosen), click }, text);
  });
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export const card = (title, ...children) =>
  html("section.card", { "aria-label": title }, html("h2", {}, title), ...children);

/** @param {...Child} children */
export const empty = (...children) => html("p.empty", {}, ...children);

/**
 * @param {string} name its class
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
export function table(name, headings, rows) {
  const head = html(
    "tr",
    {},
    headings.map((text) => html("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) =>
    html(
      "tr",
      {},
      cells.map((cell) => html("td", {}, cell)),
    ),
  );
  return html(`table.${name}`, {}, html("thead", {}, head), html("tbody", {}, body));
}
