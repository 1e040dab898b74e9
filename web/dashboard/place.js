// What is being looked at. It lives in the URL's fragment, so that Back and reloading work.

/** @typedef {"view" | "site" | "span" | "search" | "policy" | "verdict"} Key */
/** @typedef {Record<Key, string>} Place */

/** @returns {Place} */
export function currentPlace() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { view: "overview", site: "", span: "", search: "", policy: "", verdict: "", ...given };
}

/** @param {Partial<Place>} changes */
export function linkTo(changes) {
  const parts = Object.entries({ ...currentPlace(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

/** @param {string} search */
export function linkToVisits(search) {
  return linkTo({ view: "visits", search, policy: "", verdict: "" });
}

/**
 * Changes a filter, which is no step for Back to undo.
 * @param {Partial<Place>} changes
 */
export function adjust(changes) {
  location.replace(linkTo(changes));
}

/** Has the view read the daemon's state again now. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}
