// The daemon's JSON, and the token that opens it.

const TOKEN_KEY = "portreeve-token";
const PATIENCE_MS = 15_000;

export class NeedsToken extends Error {}

/** @param {string} text the token, or a link that holds it */
export function keepToken(text) {
  sessionStorage.setItem(TOKEN_KEY, /[0-9a-f]{32,}/.exec(text)?.[0] ?? "");
}

/** Takes the token out of the address bar, where screenshots and bookmarks would catch it. */
export function adoptLinkedToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (token) {
    keepToken(token);
    history.replaceState(null, "", location.pathname + location.hash);
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [request]
 * @returns {Promise<any>}
 */
async function call(path, request) {
  const response = await fetch(`api/${path}`, {
    ...request,
    headers: { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new Error("The daemon does not answer.");
  });
  if (response.status === 401) {
    throw new NeedsToken("The token is no longer valid.");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    const cause = answer.error ?? `the daemon answered with status ${response.status}`;
    throw new Error(`${cause[0].toUpperCase()}${cause.slice(1)}.`);
  }
  return answer;
}

/**
 * @param {string} name
 * @param {Record<string, string>} [parameters]
 */
export function get(name, parameters) {
  const parts = Object.entries(parameters ?? {}).filter(([, value]) => value);
  return call(`${name}?${new URLSearchParams(parts)}`);
}

/**
 * @param {string} name
 * @param {Record<string, string | number | undefined>} body empty members are left out
 */
export function post(name, body) {
  const text = JSON.stringify(body, (_, value) => value || undefined);
  return call(name, { method: "POST", body: text });
}
