// Keeps the header and the open view up to date.
import { NeedsToken, adoptLinkedToken, get, keepToken } from "./api.js";
import { switchMode } from "./dialogs.js";
import { byId, html, show } from "./dom.js";
import { orders } from "./orders.js";
import { overview } from "./overview.js";
import { toggles } from "./parts.js";
import { patrol } from "./patrol.js";
import { adjust, currentPlace, linkTo } from "./place.js";
import { visits } from "./visits.js";

/**
 * @typedef {import("./overview.js").Status} Status
 * @typedef {import("./place.js").Place} Place
 * @typedef {(place: Place, status: Status) => Promise<() => void>} View
 *   fetches what it needs, and returns the function that shows it
 */

const REFRESH_MS = { least: 2000, most: 8000 };
/** The daemon answers between learning, so slow answers make the dashboard ask less often. */
const REST_PER_WORK = 10;
const SITES_REFRESH_MS = 30_000;
const MODES = { on: "Protect", observe: "Observe" };

/** @type {Record<string, View>} */
const views = { overview, visits, patrol, orders };
const siteList = /** @type {HTMLSelectElement} */ (byId("site"));
const signIn = /** @type {HTMLFormElement} */ (byId("sign-in"));
let sites = { names: /** @type {string[]} */ ([]), read: -Infinity };
let round = 0;
let timer = 0;

async function readSites() {
  if (performance.now() - sites.read > SITES_REFRESH_MS) {
    const names = (await get("sites")).sites.map((/** @type {Place} */ { site }) => site);
    sites = { names, read: performance.now() };
  }
}

/**
 * @param {Place} place
 * @param {Status} status
 */
function showHeader({ site }, { mode, patrol: summary, alarm_count }) {
  const names = new Set([...sites.names, site]);
  const options = [...names].sort().map((value) => value && html("option", { value }, value));
  show("site", html("option", { value: "" }, "All sites"), options);
  if (siteList.value !== site) {
    siteList.value = site;
  }
  siteList.hidden = siteList.length === 1;
  show(
    "mode",
    toggles(MODES, mode, (value) => switchMode(value, site)),
  );
  show("incident-count", String(summary?.open_incidents));
  byId("incident-count").hidden = !summary?.open_incidents;
  document.title = alarm_count > 0 ? "Under abuse · Portreeve" : "Portreeve";
}

/** @param {string} [open] */
function showView(open) {
  for (const link of document.querySelectorAll("nav a")) {
    const view = String(link.getAttribute("data-view"));
    link.setAttribute("href", linkTo({ view }));
    link.ariaCurrent = view === open ? "page" : null;
    byId(view).hidden = view !== open;
  }
  signIn.hidden = open !== undefined;
}

/** @param {Error} [error] */
function showTrouble(error) {
  show("trouble", error && `${error.message} What is shown may be out of date; trying again.`);
  byId("trouble").hidden = !error;
  document.body.classList.toggle("stale", Boolean(error));
}

async function update() {
  const [thisRound, began] = [++round, performance.now()];
  const place = currentPlace();
  const view = Object.hasOwn(views, place.view) ? place.view : "overview";
  clearTimeout(timer);
  try {
    const [status] = await Promise.all([get("status", { site: place.site }), readSites()]);
    const draw = await views[view](place, status);
    if (thisRound === round) {
      showView(view);
      showHeader(place, status);
      draw();
      showTrouble();
    }
  } catch (error) {
    if (error instanceof NeedsToken) {
      showTrouble();
      showView();
      return;
    }
    if (thisRound === round) {
      showTrouble(/** @type {Error} */ (error));
    }
  }
  if (thisRound === round && !document.hidden) {
    const rest = Math.min(REST_PER_WORK * (performance.now() - began), REFRESH_MS.most);
    timer = setTimeout(update, Math.max(rest, REFRESH_MS.least));
  }
}

siteList.addEventListener("change", () => adjust({ site: siteList.value }));
signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(signIn.token.value);
  signIn.reset();
  update();
});
addEventListener("hashchange", update);
addEventListener("refresh", update);
document.addEventListener("visibilitychange", () => document.hidden || update());
adoptLinkedToken();
update();
