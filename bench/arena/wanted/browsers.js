// One Chromium and one Firefox for the whole run, lent out a tab at a time.
import playwright from "playwright-core";
import { launchBrowser } from "../../../tests/support/browser.js";
import { findProgram } from "../../../tests/support/processes.js";
import { startGateway } from "../gateway.js";

const WINDOW = { width: 480, height: 360 };

// Each window would otherwise start processes that no page needs. The flag replaces Playwright's.
const CHROMIUM_FLAGS = [
  `--disable-features=${[
    "SpareRendererForSitePerProcess,RenderDocument,BackForwardCache,HttpsUpgrades,Translate",
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,PaintHolding,AutofillServerCommunication",
    "PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton",
  ]}`,
];

/** Firefox looks up no name, and whatever it sends of its own accord goes to the dead end. */
function launchFirefox(deadEnd) {
  // Playwright's usual driver needs a patched Firefox; this one speaks WebDriver BiDi.
  return playwright._bidiFirefox.launch({
    executablePath: findProgram("firefox-esr", "firefox"),
    firefoxUserPrefs: {
      "network.proxy.type": 1,
      "network.proxy.socks": "127.0.0.1",
      "network.proxy.socks_port": deadEnd.port,
      "network.proxy.socks5_remote_dns": true,
      "network.proxy.allow_hijacking_localhost": true,
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "layout.frame_rate": 10,
      "fission.autostart": false,
      "dom.ipc.processCount": 2,
      "dom.ipc.keepProcessesAlive.web": 2,
      "dom.ipc.processPrelaunch.enabled": false,
    },
  });
}

async function openTab(browser, kind) {
  const gateway = await startGateway();
  const context = await browser.newContext({
    proxy: { server: `socks5://127.0.0.1:${gateway.port}` },
    viewport: WINDOW,
    javaScriptEnabled: kind !== "no-script",
  });
  const page = await context.newPage();
  const devTools = kind === "firefox" ? undefined : await context.newCDPSession(page);
  return { gateway, context, page, devTools };
}

async function wipe({ page, context, devTools }) {
  await page.goto("about:blank");
  await context.clearCookies();
  await devTools.send("Network.clearBrowserCache");
}

export async function startBrowsers(deadEnd) {
  const chromium = await launchBrowser(CHROMIUM_FLAGS);
  const firefox = await launchFirefox(deadEnd);
  // A wiped tab costs half as much as a new one, but only Chromium's cache can be wiped.
  const idle = { chromium: [], "no-script": [] };
  return {
    versions: { chromium: chromium.version(), firefox: firefox.version() },

    /** Calls `use(page, devTools)` with an empty profile whose requests take `route`. */
    async withTab(kind, route, use) {
      const tab =
        idle[kind]?.pop() ?? (await openTab(kind === "firefox" ? firefox : chromium, kind));
      tab.gateway.reroute(route);
      try {
        return await use(tab.page, tab.devTools);
      } finally {
        tab.gateway.reroute(undefined);
        if (
          kind in idle &&
          (await wipe(tab).then(
            () => true,
            () => false,
          ))
        ) {
          idle[kind].push(tab);
        } else {
          tab.gateway.stop();
          await tab.context.close();
        }
      }
    },
    stop: () => Promise.all([chromium.close(), firefox.close()]),
  };
}
