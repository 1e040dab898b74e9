// Real Chromium, looking as it does on a person's desk.
import { chromium } from "playwright-core";
import { temporaryFolder } from "./files.js";
import { chromeAgent } from "./headers.js";
import { startRelay } from "./network.js";
import { copyHeaders, startOrigin } from "./origin.js";
import { findProgram, output } from "./processes.js";

/** Names under .test lead to loopback, and no other name leads anywhere. */
const HOST_RULES = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";

async function launchOptions(args = []) {
  const executablePath = findProgram("chromium", "chromium-browser", "google-chrome");
  const [version] = /\d+/.exec(await output(executablePath, ["--version"]));
  return {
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
  };
}

export async function launchBrowser(args) {
  return chromium.launch(await launchOptions(args));
}

/** Blocking cookies is a setting of the profile, so it takes a browser of its own. */
async function cookielessContext(options) {
  const preferences = { profile: { default_content_setting_values: { cookies: 2 } } };
  const profile = temporaryFolder({ "Default/Preferences": JSON.stringify(preferences) });
  return chromium.launchPersistentContext(profile, { ...(await launchOptions()), ...options });
}

/**
 * A person with a fresh profile and an address of their own, who reaches `site` at `url`.
 * Relative URLs work in `page.goto()`. With a `host` under .test the site is not a secure context.
 * `refusals` lists what the filter withheld from them. Other options go to newContext().
 */
export async function newPerson(browser, site, settings = {}) {
  const { from, host = "127.0.0.1", cookies = true, ...rest } = settings;
  const relay = await startRelay(site, from);
  const url = relay.url.replace("127.0.0.1", host);
  const options = { baseURL: url, ...rest };
  const context = await (cookies ? browser.newContext(options) : cookielessContext(options));
  context.setDefaultTimeout(60_000);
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

/** The headers of this browser's first navigation to `host`, but for Host itself. */
export async function headersOf(browser, host) {
  const origin = await startOrigin();
  const person = await newPerson(browser, origin.url, { host });
  await person.page.goto("/");
  await person.leave();
  origin.stop();
  const headers = copyHeaders(origin.requests[0]);
  delete headers.Host;
  return headers;
}
