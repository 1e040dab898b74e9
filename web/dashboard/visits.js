// Recent visits, their search, and the explanation of each.
import { get } from "./api.js";
import { openDialog, order, toast } from "./dialogs.js";
import { byId, html, show } from "./dom.js";
import { button, empty, quoted, table, tag, when } from "./parts.js";
import { adjust } from "./place.js";

/**
 * @typedef {{ id: string, time: string, address: string, site: string, method: string,
 *   path: string, agent: string, policy: string, applied: string, verdict: string }} Visit
 */

const VISITS_SHOWN = 100;
const TYPING_MS = 250;
const ID_OR_ADDRESS = /^([0-9a-f]{20}|[\d.]{7,}(\/\d+)?|[0-9a-f]*:[0-9a-f:]+(\/\d+)?)$/i;

const form = /** @type {HTMLFormElement} */ (byId("search"));
let typingTimer = 0;
let shownQuery = "";

/** @param {string[]} sentences */
function paragraphs(sentences) {
  const local = (/** @type {string} */ time) => new Date(time).toLocaleString();
  return sentences.map((text) =>
    html("p", {}, text.replace(/(?<=^At |^Since then, at )\S+Z/, local)),
  );
}

/**
 * @param {string} subject
 * @param {string} [site]
 */
const orderButtons = (subject, site) => [
  button("Allow", () => order("allow", subject, { site })),
  button("Deny", () => order("deny", subject, { site })),
  button("Forget", () => order("forget", subject, { site })),
];

/** @param {Visit} visit */
async function explain({ id, address, site }) {
  try {
    const { sentences } = await get("explain", { subject: id });
    const reference = html("p.faint", {}, "Decision id ", html("code", {}, id));
    openDialog(address, [...paragraphs(sentences), reference], orderButtons(address, site));
  } catch (error) {
    toast(/** @type {Error} */ (error).message);
  }
}

/** @param {Visit[]} list */
export function visitTable(list) {
  const rows = list.map((visit) => [
    when(visit.time),
    button(visit.address, () => explain(visit), `Explain the visit from ${visit.address}`),
    [
      html(
        "p.line",
        {},
        visit.site && html("b", {}, `${visit.site} `),
        quoted(`${visit.method} ${visit.path}`),
      ),
      html("p.line.faint", {}, quoted(visit.agent)),
    ],
    tag(visit.policy, visit.policy === visit.applied ? visit.policy : `would ${visit.policy}`),
    html("span.key", { "data-tone": visit.verdict }, visit.verdict),
  ]);
  return table("visits", ["When", "Address", "Request", "Policy", "Verdict"], rows);
}

/**
 * @param {Record<string, string>} query
 * @param {string[]} policies
 */
function showForm(query, policies) {
  const options = policies.map((policy) => html("option", {}, policy));
  show("policy", html("option", { value: "" }, "Any policy"), options);
  for (const name of ["search", "policy", "verdict"]) {
    if (form[name] !== document.activeElement) {
      form[name].value = query[name];
    }
  }
}

/** @type {import("./main.js").View} */
export async function visits({ site, search, policy, verdict }, status) {
  const query = { site, search, policy, verdict, limit: String(VISITS_SHOWN) };
  const [found, explained] = await Promise.all([
    get("visits", query),
    ID_OR_ADDRESS.test(search) && get("explain", { site, subject: search }).catch(() => false),
  ]);
  return () => {
    showForm(query, Object.keys(status.requests));
    const subject = /[.:]/.test(search) ? search : found.visits[0]?.address;
    const buttons = subject && html("div.actions", {}, orderButtons(subject));
    show("explained", explained && html("div.aside", {}, paragraphs(explained.sentences), buttons));
    // Rows must not move away from under someone who is about to pick one.
    const inUse = byId("visit-list").querySelector("tbody:hover, :focus-visible");
    if (inUse && shownQuery === JSON.stringify(query)) {
      return;
    }
    shownQuery = JSON.stringify(query);
    const nothing = search || policy || verdict ? "No stored visit matches." : "No visits yet.";
    show(
      "visit-list",
      found.visits.length > 0 ? visitTable(found.visits) : empty(nothing),
      found.visits.length === VISITS_SHOWN &&
        empty(`These are the newest ${VISITS_SHOWN}. Search to see others.`),
    );
  };
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  const { search, policy, verdict } = form;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(
    () => adjust({ search: search.value.trim(), policy: policy.value, verdict: verdict.value }),
    TYPING_MS,
  );
});
