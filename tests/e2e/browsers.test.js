// No person is locked out and nothing they typed is lost, in real Chromium.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { after, before, describe, it } from "node:test";
import { headersOf, launchBrowser, newPerson } from "../support/browser.js";
import { newAddress } from "../support/network.js";
import { copyHeaders, reply, startOrigin } from "../support/origin.js";
import { getRefused, heldOff, startScene } from "../support/scene.js";
import { GALLERY_SIZE } from "../support/site.js";
import { oneRequestEach } from "../support/swarm.js";

/** Served over plain HTTP, so the page has no WebCrypto and the browser sends no Sec-Fetch-*. */
const HOST = "site.test";

let browser, scene, disguise;

/** `prepare` runs once; `expose` makes the filter suspect a person. */
const CONDITIONS = {
  "on a calm site": { calm: true },
  "at the address of a blocked scanner that copies their headers": {
    // A learner would hold the later scanners off before they had earned a block.
    config: "learn = false",
    expose: (person) => getRefused(scene.url, { from: person.relay.from, headers: disguise }),
  },
  "while swarms that copy their reading and their forms are held off": { prepare: holdOffCopycats },
};

async function holdOffCopycats() {
  const person = await newPerson(browser, scene.site.url, { host: HOST });
  await person.page.goto("/write");
  await person.page.click("#send");
  await reads(person.page, "Saved");
  await person.leave();
  const form = scene.site.requests.find(({ method }) => method === "POST");
  const spam = { method: "POST", headers: copyHeaders(form), body: form.body };
  const path = (index) =>
    ["/gallery", "/write", `/articles/${index}`, `/articles/${index}?q=${index}`][index % 4];
  await Promise.all([
    heldOff(
      scene.swarm(
        oneRequestEach(
          (index) => scene.url + path(index),
          () => disguise,
        ),
      ),
    ),
    heldOff(scene.swarm(() => scene.get("/notes", { ...spam, from: newAddress() }))),
  ]);
}

const reads = (page, title) => page.locator("#content", { hasText: title }).waitFor();
const writesWith = (mark) => scene.site.requests.filter(({ body }) => body.includes(mark));

async function open(page, path, title) {
  await page.goto(path, { waitUntil: "commit" });
  await reads(page, title);
  await page.waitForLoadState();
}

/** Runs `story(person)`, and again with someone new if the filter happened to wave them through. */
async function visit({ calm, expose }, options, story) {
  for (let attempt = 0; attempt < 4; attempt++) {
    const person = await newPerson(browser, scene.url, { host: HOST, ...options });
    await expose?.(person);
    await story(person).finally(person.leave);
    if (calm) {
      return assert.deepEqual(person.refusals, []);
    }
    if (person.refusals.length > 0) {
      return;
    }
  }
  assert.fail("nobody met a check, so nothing was shown");
}

function readingTests(condition) {
  it("a page that was let in gets all its styles, scripts and pictures", () =>
    visit(condition, {}, async ({ page }) => {
      await open(page, "/gallery", "Gallery");
      const loaded = await page.evaluate(() => ({
        colour: getComputedStyle(document.querySelector("h1")).color,
        script: window.scriptRan,
        pictures: [...document.images].filter((image) => image.naturalWidth > 0).length,
      }));
      assert.deepEqual(loaded, {
        colour: "rgb(0, 0, 128)",
        script: true,
        pictures: GALLERY_SIZE + 1,
      });
    }));

  it("a slow processor without WebCrypto arrives at the very address asked for", () =>
    visit(condition, {}, async ({ page, context, url }) => {
      const session = await context.newCDPSession(page);
      await session.send("Emulation.setCPUThrottlingRate", { rate: 6 });
      const path = "/articles/3?q=a%26b+c%20%C3%A9&x=1#next";
      await open(page, path, "Article 3");
      assert.equal(page.url(), url + path);
      assert.equal(await page.evaluate(() => crypto.subtle), undefined);
    }));

  it("with JavaScript off the content comes without a click", () =>
    visit(condition, { javaScriptEnabled: false }, async ({ page, url }) => {
      await open(page, "/articles/3?q=a%26b&x=1", "Article 3");
      assert.equal(page.url(), `${url}/articles/3?q=a%26b&x=1`);
    }));

  it("ten tabs opened at once all get through", () =>
    visit(condition, {}, async ({ context }) => {
      const tabs = await Promise.all(Array.from({ length: 10 }, () => context.newPage()));
      await Promise.all(
        tabs.map((tab, index) => open(tab, `/articles/${index}`, `Article ${index}`)),
      );
    }));

  it("a reader who moves to another address meets no second check", () =>
    visit(condition, {}, async ({ page, relay, refusals }) => {
      await open(page, "/articles/1", "Article 1");
      const met = refusals.length;
      relay.move();
      await open(page, "/articles/2", "Article 2");
      assert.deepEqual(refusals.slice(met), []);
    }));
}

function cookielessTest(condition) {
  it("with cookies off there is no loop, and page after page can be read", async () => {
    await visit(condition, { cookies: false }, async ({ page, refusals }) => {
      await open(page, "/articles/1", "Article 1");
      for (const number of [2, 3, 4]) {
        await page.click("#next");
        await reads(page, `Article ${number}`);
      }
      assert.ok(refusals.length <= 2, JSON.stringify(refusals));
    });
  });
}

/** The person's clearance and record are gone, as after a night with the laptop shut. */
async function lapse(person, { expose }) {
  await person.context.clearCookies();
  person.relay.move();
  await expose?.(person);
}

function writingTests(condition) {
  it("a form sent after the clearance ran out arrives once and intact", () =>
    visit(condition, {}, async (person) => {
      const mark = randomUUID();
      const text = `${mark} naïve & <b>bold</b> 100% + more`;
      await open(person.page, "/write", "Write");
      await person.page.fill("[name=text]", text);
      await lapse(person, condition);
      await person.page.click("#send");
      await reads(person.page, "Saved");
      const arrived = writesWith(mark).map(({ body }) =>
        new URLSearchParams(String(body)).get("text"),
      );
      assert.deepEqual(arrived, [text]);
    }));

  it("so does an upload", () =>
    visit(condition, {}, async (person) => {
      const [mark, buffer] = [randomUUID(), randomBytes(2_000_000)];
      await open(person.page, "/write", "Write");
      await person.page.fill("[name=title]", mark);
      await person.page.setInputFiles("[name=file]", {
        name: "chart.bin",
        mimeType: "image/png",
        buffer,
      });
      await lapse(person, condition);
      await person.page.click("#upload");
      await reads(person.page, "Saved");
      assert.deepEqual(
        writesWith(mark).map(({ body }) => body.includes(buffer)),
        [true],
      );
    }));

  it("an open page's fetch(), WebSocket and event stream get their data", () =>
    visit(condition, {}, async ({ page }) => {
      await open(page, "/articles/1", "Article 1");
      const answers = await page.evaluate(() => {
        const first = (source) =>
          new Promise((resolve) => {
            source.onmessage = ({ data }) => resolve(data);
            source.onerror = () => resolve("failed");
          }).finally(() => source.close());
        return Promise.all([
          fetch("/api/berths").then((response) => response.text()),
          first(new WebSocket(`ws://${location.host}/socket`)),
          first(new EventSource("/events")),
        ]);
      });
      assert.deepEqual(answers, ['{"got":""}', "ahoy", "high tide"]);
    }));
}

/** Left out for a visit that is itself blocked, whose way through is to open a page. */
function cachedEditorTest(condition) {
  if (condition.expose) {
    return;
  }
  it("an editor's fetch() saves although its page came from a cache", async () => {
    const person = await newPerson(browser, scene.site.url, { host: HOST });
    await person.page.goto("/write");
    person.relay.target = scene.url;
    await lapse(person, condition);
    const mark = randomUUID();
    const save = (body) =>
      fetch("/api/drafts", { method: "POST", body }).then((answer) => answer.text());
    assert.equal(await person.page.evaluate(save, mark).finally(person.leave), `{"got":"${mark}"}`);
    assert.equal(writesWith(mark).length, 1);
  });
}

function otherSiteTests(condition) {
  /** Opens another site's page, whose HTML is `body(url of ours)`. */
  async function fromElsewhere(person, body) {
    const other = await startOrigin((_, response) =>
      reply(response, 200, "text/html", body(person.url)),
    );
    await person.page.goto(`http://elsewhere.test:${other.port}/`);
    return other;
  }

  it("another site's preflight reaches the site", async () => {
    const person = await newPerson(browser, scene.url, { host: HOST });
    await condition.expose?.(person);
    const other = await fromElsewhere(person, () => "Widget");
    const path = `/api/${randomUUID()}`;
    const put = (url) =>
      fetch(url, { method: "PUT" }).then(
        (answer) => answer.headers.get("content-type"),
        () => "failed",
      );
    const type = await person.page.evaluate(put, person.url + path).finally(person.leave);
    other.stop();
    assert.equal(scene.site.requests.find(({ url }) => url === path)?.method, "OPTIONS");
    assert.equal(type, "application/json");
  });

  it("another site's form never arrives looking like our own", async () => {
    const person = await newPerson(browser, scene.url, { host: HOST });
    await person.context.addCookies([
      { name: "session", value: "ada", url: person.url, sameSite: "Strict" },
    ]);
    await condition.expose?.(person);
    const mark = randomUUID();
    const form = (url) =>
      `<form method="post" action="${url}/notes"><button name="text" value="${mark}">Win</button></form>`;
    const other = await fromElsewhere(person, form);
    await person.page.click("button");
    await person.page.waitForURL(`${person.url}/**`);
    // Leaves a check page the time to send the form again, if it wrongly would.
    await person.page
      .locator("#content")
      .waitFor({ timeout: 8000 })
      .catch(() => {});
    await person.leave();
    other.stop();
    assert.ok(writesWith(mark).length + person.refusals.length > 0);
    for (const { headers } of writesWith(mark)) {
      assert.notEqual(headers.origin, person.url);
      assert.doesNotMatch(headers.cookie ?? "", /session=/);
    }
  });
}

describe("people", () => {
  before(async () => {
    browser = await launchBrowser();
    disguise = await headersOf(browser, HOST);
  });
  after(() => browser.close());

  for (const [name, condition] of Object.entries(CONDITIONS)) {
    describe(name, { concurrency: 3 }, () => {
      before(async () => {
        scene = await startScene({ config: condition.config });
        await condition.prepare?.();
      });
      after(() => scene.stop());

      for (const declare of [
        readingTests,
        cookielessTest,
        writingTests,
        cachedEditorTest,
        otherSiteTests,
      ]) {
        declare(condition);
      }
    });
  }
});
