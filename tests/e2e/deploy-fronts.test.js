// Behind a cache, and as the answering half of forward-auth. tests/deploy has the real front ends.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { startNginx } from "../../bench/support/nginx.js";
import { request } from "../support/client.js";
import { temporaryFile } from "../support/files.js";
import { assertHoldsSwarms, assertKnowsAddresses } from "../support/front-story.js";
import { curlHeaders, navigationHeaders } from "../support/headers.js";
import { freePort, newAddress } from "../support/network.js";
import { portreeve } from "../support/portreeve.js";
import { startSceneFrom } from "../support/recipes.js";
import {
  admitted,
  assertRefusal,
  newBrowserClient,
  passCheck,
  readPage,
  repeat,
  withHeaders,
} from "../support/scene.js";
import { until } from "../support/wait.js";

const EDGE = "127.255.0.9";

/** Keeps assets and anything else that allows it, and rewrites headers as CDNs do. */
async function startCdn(origin) {
  const port = await freePort();
  return startNginx(port, {
    http: `proxy_cache_path cache keys_zone=edge:1m;
      proxy_cache edge; proxy_bind ${EDGE}; proxy_http_version 1.1;
      proxy_set_header Host $http_host;
      proxy_set_header Accept-Encoding "gzip, br";
      proxy_set_header CF-Connecting-IP $remote_addr;
      proxy_set_header CF-Ray $request_id;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      server {
        listen 127.0.0.1:${port};
        location / { proxy_pass ${origin}; }
        location ~ \\.(css|js|svg)$|^/\\.portreeve/ { proxy_pass ${origin}; proxy_cache_valid any 1h; }
      }`,
  });
}

describe("behind a CDN", () => {
  it("readers whose assets it hides meet no check, and swarms are held off", async (t) => {
    const ranges = temporaryFile("ranges.txt", "# edges\n127.255.0.0/24\n2001:db8::/32\n");
    const scene = await startSceneFrom("cdn.conf", { changes: { "cdn-ranges.txt": ranges } });
    t.after(() => scene.stop());
    const cdn = await startCdn(scene.url);
    t.after(() => cdn.stop());
    const url = `http://127.0.0.1:${cdn.port}`;

    const readers = await repeat(60, (index) =>
      readPage(url, `/articles/${index}`, newBrowserClient()),
    );
    assert.ok(admitted(readers) >= 58, `${admitted(readers)} of 60 met no check`);
    assert.equal(scene.site.requests.filter((each) => each.url === "/style.css").length, 1);
    await assertKnowsAddresses(scene, url);
    await assertHoldsSwarms(scene, url);
  });
});

describe("forward-auth", () => {
  let scene;
  before(async () => {
    scene = await startSceneFrom("forward-auth.conf", { more: "exempt = /hooks" });
  });
  after(() => scene.stop());

  const behindFront = (headers) => ({
    headers: { ...headers, "X-Forwarded-For": newAddress(), "X-Forwarded-Host": "wiki.test" },
  });
  const ask = (client, target, method = "GET") =>
    request(
      scene.url,
      withHeaders(client, { "X-Forwarded-Method": method, "X-Forwarded-Uri": target }),
    );

  it("refuses a fast crawl until it passes the check", async () => {
    const crawler = behindFront(navigationHeaders());
    const answers = await repeat(120, (index) => ask(crawler, `/page?id=${index}`));
    assert.deepEqual([answers[0].status, answers[0].headers.link], [204, undefined]);
    assertRefusal(answers.at(-1));
    const Cookie = await passCheck(scene.url, crawler, answers.at(-1));
    assert.equal((await ask(withHeaders(crawler, { Cookie }), "/page")).status, 204);
  });

  it("takes neither a tool's posts nor its downloads for abuse", async () => {
    const tool = behindFront({ ...curlHeaders(), "Content-Type": "application/json" });
    assert.equal(admitted(await repeat(100, () => ask(tool, "/api/events", "POST"))), 100);
    assert.equal(admitted(await repeat(600, (index) => ask(tool, `/files/${index}.zip`))), 600);
  });

  it("blocks a tool that crawls fast, at the allowance for data", async () => {
    const tool = behindFront(curlHeaders());
    const passed = admitted(await repeat(600, (index) => ask(tool, `/page?id=${index}`)));
    assert.ok(passed >= 350 && passed < 600, `${passed} were admitted`);
  });

  it("reads a target as nginx would, and never says yes by mistake", async () => {
    const denied = behindFront(curlHeaders());
    await scene.server.command("deny", denied.headers["X-Forwarded-For"]);
    await until("the order to act", async () => (await ask(denied, "/")).status === 403);
    for (const own of [
      "/.portreeve/seen",
      "//.portreeve/seen?p=1",
      "/a/../%2eportreeve/check.js",
    ]) {
      assert.equal((await ask(denied, own)).status, 404, own);
    }
    for (const malformed of [undefined, "*", "/..", "/%", "/%00", "/a b", "page"]) {
      assert.equal((await ask(denied, malformed)).status, 400, malformed);
    }

    const crawler = behindFront(navigationHeaders());
    await repeat(120, (index) => ask(crawler, `/${index}`));
    assert.equal((await ask(crawler, "/%68ooks/push?a=1")).status, 204);
    assertRefusal(await ask(crawler, "/hooks/../page"));
  });

  it("needs a trusted front end, and no site of its own", async () => {
    const check = async (...flags) =>
      (await portreeve(["check-config", "--forward-auth", ...flags])).stderr;
    assert.match(await check(), /--trust-proxy/);
    assert.match(await check("--trust-proxy", "::1", "--root", "."), /remove upstream and root/);
  });
});
