// Real Chromium, looking as it does on a person's desk.
import { chromium } from "playwright-core";
import { chromeAgent } from "./headers.js";
import { startRelay } from "./network.js";
import { findProgram, output } from "./processes.js";

/** Names under .test lead to loopback, and no other name leads anywhere. */
const HOST_RULES = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";

export async function launchBrowser(args = []) {
  const executablePath = findProgram("chromium", "chromium-browser", "google-chrome");
  const [version] = /\d+/.exec(await output(executablePath, ["--version"]));
  return chromium.launch({
    executablePath,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--disable-gpu",
      "--no-first-run",
      `--host-resolver-rules=${HOST_RULES}`,
      `--user-agent=${chromeAgent(version)}`,
      ...args,
    ],
  });
}

/**
 * A person with a fresh profile and an address of their own, who reaches `site` at `url`.
 * Relative URLs work in `page.goto()`. With a `host` under .test the site is not a secure context.
 * `refusals` lists what the filter withheld from them. Other options go to newContext().
 */
export async function newPerson(browser, site, { from, host = "127.0.0.1", ...options } = {}) {
  const relay = await startRelay(site, from);
  const url = relay.url.replace("127.0.0.1", host);
  const context = await browser.newContext({ baseURL: url, ...options });
  const refusals = [];
  context.on("close", relay.stop).on("response", (response) => {
    const policy = response.headers()["portreeve-policy"];
    if (policy) {
      refusals.push({ url: response.url(), status: response.status(), policy });
    }
  });
  const page = await context.newPage();
  return { url, relay, context, page, refusals, leave: () => context.close() };
}
