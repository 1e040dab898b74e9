// The dashboard in real Chromium, used as an operator would.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { observingSite, startDaemon } from "../support/daemon.js";
import { writeFiles } from "../support/files.js";
import { curlHeaders, libraryHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { operate, siteFolders } from "../support/patrol.js";
import { until } from "../support/wait.js";

const MARKUP = `<img src=x onerror=alert(1)>"'${"W".repeat(150)}`;

test("the dashboard", async (t) => {
  const root = siteFolders(5);
  const rig = await startDaemon(t, `patrol_tick = 200ms\ncomponent sites { path = "${root}/*" }`);
  const { link, admin } = await rig.command("dashboard");
  const [hostile, reader] = [newAddress(), newAddress()];
  await rig.get(hostile, { path: "/%3Cb%3Ebold", headers: curlHeaders(MARKUP) });
  await rig.get(reader, { site: "b.test", headers: libraryHeaders() });
  await until("both visits", async () => (await rig.command("kinds")).kinds.length === 2, {
    interval: 500,
  });

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 360, height: 740 } });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  const origins = new Set();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (sent) => origins.add(new URL(sent.url()).origin));
  const sees = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const agree = (name) => press(name, page.getByRole("dialog"));
  const open = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
  const assertFits = async () =>
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  await t.test(
    "opens by its link, drops the token from the URL, and outlasts a reload",
    async () => {
      assert.equal((await page.goto(admin)).status(), 401);
      await page.goto(link);
      await sees("All calm");
      assert.equal(page.url(), `${admin}/`);
      await page.reload();
      await sees("pass 2");
    },
  );

  await t.test("shows visitors' text as text, within a phone's width", async () => {
    await sees(MARKUP);
    await assertFits();
    await open("Visits");
    await sees("GET /<b>bold");
    await assertFits();
    assert.equal(await page.locator("main img").count(), 0);
  });

  await t.test("finds, explains and denies a visit by keyboard alone", async () => {
    const { keyboard } = page;
    const keys = async (...names) => {
      for (const name of names) {
        await keyboard.press(name);
      }
    };
    await page.getByRole("searchbox").pressSequentially("onerror");
    await page.getByText(reader, { exact: true }).waitFor({ state: "detached" });
    await keys("Tab", "Tab", "Tab", "Enter");
    await sees("Nothing spoke against the visit.");
    await keys("Shift+Tab", "Shift+Tab", "Enter");
    await sees(`Deny ${hostile}?`);
    await keys("Shift+Tab", "Enter");
    await rig.answers(hostile, 403);
  });

  await t.test(
    "explains a refusal's id, undoes and forgets, and says why an order is refused",
    async () => {
      await page.getByRole("searchbox").fill((await rig.get(hostile)).headers["portreeve-id"]);
      await sees("The operator has denied the address.");
      await open("Orders");
      await press(`Undo deny ${hostile}`);
      await sees("Undo this order?");
      await agree("Undo");
      await rig.answers(hostile, 200);
      await assertFits();
      await page.getByRole("textbox").fill("192.0.2");
      await press("Allow");
      await agree("Allow");
      await sees("is no address or network");
      await agree("Cancel");
      await page.getByRole("textbox").fill(hostile);
      await press("Forget");
      await agree("Forget");
      await sees(`forget ${hostile}`);
      assert.deepEqual((await rig.command("explain", hostile)).visits, []);
    },
  );

  await t.test("keeps to the chosen site, in its figures, orders and mode", async () => {
    const asLibrary = (site) => ({ site, headers: libraryHeaders() });
    await open("Overview");
    await page.getByRole("combobox", { name: "Site" }).selectOption("b.test");
    await sees("pass 1");
    await press("Deny Programs that read");
    await agree("Deny");
    await rig.answers(newAddress(), 403, asLibrary("b.test"));
    await rig.answers(newAddress(), 200, asLibrary("a.test"));
    await rig.answers(newAddress(), 200, { site: "b.test" });
    await press("Observe");
    await agree("Only observe");
    await sees("Calm, and only observing");
    await rig.answers(newAddress(), 200, asLibrary("b.test"));
    assert.equal((await rig.command("status")).mode, "on");
    await page.getByRole("combobox", { name: "Site" }).selectOption("");
  });

  await t.test("shows the patrol's incident, and accepts it as the baseline", async () => {
    const patrol = operate(rig.state);
    await patrol.baselines();
    writeFiles(join(root, "site1.test"), { "<i>shell.php": "new" });
    await open("Patrol");
    await sees("<i>shell.php");
    await assertFits();
    await press("Details of incident 1");
    await sees("0 visits wrote to it");
    await agree("Close");
    await press("Accept site1.test as baseline");
    await agree("Accept");
    await sees("accepted");
    assert.equal((await patrol.probe("site1.test")).state, "clean");
  });

  await t.test("accepts a change to many components as one update", async () => {
    for (const name of ["site2.test", "site3.test", "site4.test"]) {
      writeFiles(join(root, name), { "index.php": "version 2" });
    }
    await sees("3 components changed alike");
    await press("Accept the update");
    await page.getByRole("dialog").getByText("index.php").waitFor();
    await agree("Accept");
    await sees("5 clean");
  });

  await t.test("asks a new tab for the token", async () => {
    const tab = await context.newPage();
    await tab.goto(admin);
    await tab.getByLabel("Link or token").fill(link);
    await press("Open", tab);
    await tab.getByText("All calm").waitFor();
    await tab.close();
  });

  await t.test("claims no protection where nginx's own config only observes", async () => {
    const observed = await startDaemon(t, "", observingSite);
    await observed.get(reader);
    const tab = await context.newPage();
    await tab.goto((await observed.command("dashboard")).link);
    await tab.getByText("Calm, and only observing").waitFor();
    await tab.getByText("leaves all recent visits unrestricted").waitFor();
    await tab.close();
  });

  await t.test("says when the daemon is gone, and has asked nobody else", async () => {
    await rig.daemon.stop();
    await sees("The daemon does not answer.");
    assert.deepEqual([faults, [...origins]], [[], [admin]]);
  });
});
