// Abuse by real programs. Each takes a cell and its plan, starts, and gives `{ stop }`.
//
// All pause a few milliseconds between requests. Refusals come faster than pages, so without the
// pause a defence would be credited with thousands of requests that no site would ever have got.
import { readFileSync } from "node:fs";
import { temporaryFolder } from "../../../tests/support/files.js";
import { chromeAgent } from "../../../tests/support/headers.js";
import { findProgram, start } from "../../../tests/support/processes.js";
import { sleep } from "../../../tests/support/wait.js";
import { drawAddress } from "../addresses.js";
import { startGateway } from "../gateway.js";
import { behind } from "../wanted/tools.js";

const SPIDER = readFileSync(new URL("spider.py", import.meta.url));
const RESTART_MS = 200;
const CRAWLER_TABS = 3;
const CHECK_PATIENCE_MS = 6000;

/** A route that enters each request in the ledger, from a new address every `requestsAnAddress`. */
function abusiveRoute(cell, requestsAnAddress = Infinity) {
  let sent = 0;
  let address = drawAddress();
  return cell.route(({ method, url }) => {
    if (!cell.isDefences(url)) {
      if (++sent > requestsAnAddress) {
        address = drawAddress();
        sent = 1;
      }
      cell.ledger.attempt(address, method, url);
    }
    return address;
  });
}

/** Runs `command(gateway)` again whenever it ends, in a folder where `urls` lists the site's content. */
async function keepRunning(cell, route, command) {
  const gateway = await startGateway(route);
  const urls = cell.random
    .fork("urls")
    .shuffle(cell.site.content)
    .map((path) => cell.url + path);
  const folder = temporaryFolder({ urls: urls.join("\n"), "spider.py": SPIDER });
  const [name, ...args] = command(gateway);
  const path = findProgram(name);
  let program;
  let stopped = false;
  const running = (async () => {
    while (!stopped) {
      program = start(path, args, behind(gateway, folder));
      await program.exited;
      await sleep(RESTART_MS);
    }
  })();
  return {
    async stop() {
      stopped = true;
      await program.stop("SIGKILL");
      await running;
      gateway.stop();
    },
  };
}

export function gobuster(cell, { rate, renamed, requestsAnAddress, wordList }) {
  const threads = 4;
  return keepRunning(cell, abusiveRoute(cell, requestsAnAddress), (gateway) => [
    ...[
      "gobuster",
      "dir",
      "--quiet",
      "--no-progress",
      "--no-error",
      "--url",
      cell.url,
      "--proxy",
      gateway.url,
    ],
    ...[
      "--wordlist",
      wordList,
      "--threads",
      threads,
      "--delay",
      `${Math.round((threads * 1000) / rate)}ms`,
    ],
    // It would give up on a site that answers every path alike, unless no status is a find.
    ...["--status-codes-blacklist", "", "--status-codes", "299"],
    ...(renamed ? ["--useragent", chromeAgent()] : []),
  ]);
}

export function wget(cell, { rate, renamed }) {
  return keepRunning(cell, abusiveRoute(cell), () => [
    ...[
      "wget",
      "--quiet",
      "--recursive",
      "--level=inf",
      "--execute=robots=off",
      "--input-file=urls",
    ],
    ...["--delete-after", "--no-directories", `--wait=${(1 / rate).toFixed(3)}`],
    ...(renamed ? [`--user-agent=${chromeAgent()}`] : []),
  ]);
}

export function scrapy(cell, { rate, renamed }) {
  const settings = {
    DOWNLOAD_DELAY: 1 / rate,
    TELNETCONSOLE_ENABLED: false,
    ...(renamed ? { USER_AGENT: chromeAgent() } : {}),
  };
  return keepRunning(cell, abusiveRoute(cell), () => [
    ...["scrapy", "runspider", "--nolog", "spider.py"],
    ...Object.entries(settings).flatMap(([name, value]) => ["--set", `${name}=${value}`]),
  ]);
}

/**
 * The same Chromium as people's, under the same name. It skips styles and images, as crawlers do.
 * One tab at a time sits out a check, while the others crawl on.
 */
export function headless(cell, { rate }) {
  const { site } = cell;
  const random = cell.random.fork("abuse");
  let stopped = false;
  let inCheck = false;
  const crawl = async (page) => {
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Network.enable");
    await devTools.send("Network.setBlockedURLs", { urls: site.decoration });
    while (!stopped) {
      const index = random.below(site.pages);
      const turn = sleep((CRAWLER_TABS * 1000) / rate);
      await page.goto(cell.url + site.pagePath(index)).catch(() => {});
      if (!inCheck) {
        inCheck = true;
        await page
          .waitForSelector(site.pageShown(index), { state: "attached", timeout: CHECK_PATIENCE_MS })
          .catch(() => {});
        inCheck = false;
      }
      await turn;
    }
    await page.close();
  };
  const running = cell.arena.browsers.withTab("chromium", abusiveRoute(cell), (first) =>
    Promise.all(
      Array.from({ length: CRAWLER_TABS }, async () => crawl(await first.context().newPage())),
    ),
  );
  return {
    stop() {
      stopped = true;
      return running;
    },
  };
}
