// What a refused person sees, and what a cache makes of it.
import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { headersOf, launchBrowser, newPerson } from "../../support/browser.js";
import { request } from "../../support/client.js";
import { libraryHeaders, navigationHeaders } from "../../support/headers.js";
import { freePort } from "../../support/network.js";
import { startNginx } from "../../support/nginx.js";
import { assertRefusal, getBlocked, getRefused, passCheck } from "../../support/scene.js";
import { ALLOWED, CONTACT, DENIED, OPERATOR, PROXY } from "./stage.js";

/** A stock nginx that keeps every answer it is allowed to keep. */
async function startCache(upstream) {
  const port = await freePort();
  const http = `access_log off;
    proxy_cache_path cache keys_zone=all:1m;
    server {
      listen 127.0.0.1:${port};
      location / {
        proxy_pass ${upstream}; proxy_bind ${PROXY};
        proxy_set_header X-Forwarded-For $remote_addr;
        proxy_cache all; proxy_cache_valid any 10m; proxy_ignore_headers Set-Cookie;
        add_header Cache-Status $upstream_cache_status always;
      }
    }`;
  return startNginx(port, { http });
}

export function refusalCases(stage) {
  let scene, browser;

  /** Opens a refusal without JavaScript, so that it stays on the screen. */
  async function openRefusal(from) {
    const person = await newPerson(browser, scene.url, {
      from,
      javaScriptEnabled: false,
      viewport: { width: 320, height: 640 },
    });
    if (from !== DENIED) {
      await getRefused(scene.url, { from: person.relay.from, headers: await headersOf(browser) });
    }
    await person.page.route(/\.portreeve\/wait/, (route) => route.fulfill({ status: 204 }));
    const response = await person.page.goto("/articles/1");
    assertRefusal({ status: response.status(), headers: response.headers() });
    return { ...person, id: response.headers()["portreeve-id"] };
  }

  before(async () => {
    scene = stage.scene;
    browser = await launchBrowser();
  });
  after(() => browser.close());

  for (const [name, from] of [
    ["check page", undefined],
    ["page for a denied address", DENIED],
  ]) {
    it(`the ${name} suits a screen reader and a phone, and gives the contact and the id`, async () => {
      const { page, id, leave } = await openRefusal(from);
      assert.match(await page.getAttribute("html", "lang"), /^en/);
      assert.notEqual(await page.title(), "");
      assert.equal(await page.getByRole("main").getByRole("heading", { level: 1 }).count(), 1);
      const text = await page.innerText("body");
      for (const part of [CONTACT, OPERATOR, id]) {
        assert.ok(text.includes(part), `${part} is missing from: ${text}`);
      }
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      await leave();
    });
  }

  it("the way on is the keyboard's first stop", async () => {
    const { page, leave } = await openRefusal();
    await page.keyboard.press("Tab");
    assert.match(await page.locator(":focus").getAttribute("href"), /^\/\.portreeve\/wait/);
    assert.match(await page.locator(":focus").innerText(), /\w/);
    await leave();
  });

  it("a tool is told in plain text when to return, whom to ask, and an id that explain knows", async () => {
    const refusal = await getBlocked(scene.url);
    assertRefusal(refusal);
    const id = refusal.headers["portreeve-id"];
    assert.equal(refusal.status, 429);
    assert.match(refusal.headers["content-type"], /^text\/plain/);
    assert.ok(refusal.text.includes(CONTACT) && refusal.text.includes(id), refusal.text);
    assert.match(JSON.stringify(await scene.server.command("explain", id)), /"block"/);
  });

  it("a shared cache keeps the site's pages and none of the filter's", async (test) => {
    const cache = await startCache(scene.url);
    test.after(() => cache.stop());
    for (const [index, headers] of [navigationHeaders(), libraryHeaders()].entries()) {
      const suspect = { from: `127.253.${index}.1`, headers };
      const other = { from: ALLOWED, headers };
      const url = `${cache.url}/articles/${index}`;
      await getRefused(cache.url, suspect);
      const refusal = await request(url, suspect);
      assertRefusal(refusal);
      const answers = [await request(url, other), await request(url, other)];
      assert.deepEqual(
        answers.map((each) => [each.status, each.headers["cache-status"]]),
        [
          [200, "MISS"],
          [200, "HIT"],
        ],
      );
    }
    const suspect = { from: "127.253.0.1", headers: navigationHeaders() };
    const refusal = await request(`${cache.url}/articles/9`, suspect);
    assert.ok(await passCheck(cache.url, suspect, refusal));
    for (const path of ["/.portreeve/seen", "/.portreeve/solve", "/.portreeve/wait"]) {
      await request(cache.url + path, suspect);
      assert.equal(
        (await request(cache.url + path, suspect)).headers["cache-status"],
        "MISS",
        path,
      );
    }
  });
}
