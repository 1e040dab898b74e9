// The recipes for an nginx of one's own, with the daemon beside it and real PHP-FPM behind it.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { request } from "../support/client.js";
import { startDaemon } from "../support/daemon.js";
import { temporaryFolder } from "../support/files.js";
import { curlHeaders, navigationHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { findProgram, output, start } from "../support/processes.js";
import { projectFolder } from "../support/portreeve.js";
import { recipe } from "../support/recipes.js";
import {
  assertRefusal,
  challengeOf,
  getBlocked,
  passCheck,
  repeat,
  solve,
  submit,
  withHeaders,
} from "../support/scene.js";
import { page, startSite } from "../support/site.js";
import { until } from "../support/wait.js";

const INDEX = `<?php
  if (str_starts_with($_SERVER['REQUEST_URI'], '/articles/')) {
    echo '${page("Article")}', $_SERVER['PORTREEVE_POLICY'], ' ', $_SERVER['REQUEST_URI'], ' ', $_POST['text'] ?? '';
  } else {
    http_response_code(404);
  }`;

/** Configs that are common in the wild, and that no recipe shows. */
const oddSite = (port, files) => `server {
  listen 127.0.0.1:${port}; server_name odd.example.org; root ${files}/ann;
  error_page 404 /index.html;
  rewrite ^/hooks/ /index.html;
  location /strict/ { add_header Content-Security-Policy "default-src 'none'"; try_files /index.html =404; }
  add_header CDN-Cache-Control max-age=600 always;
  add_header Surrogate-Control max-age=600 always;
  add_header X-Accel-Expires 600 always;
  location /free/ { portreeve off; }
  location /app/ { portreeve off; try_files $uri /index.html; }
  location ~ \\.php$ { return 444; }
}`;

describe("an nginx with the recipes", { concurrency: true }, () => {
  let rig, shop, php;
  const endings = [];

  before(async () => {
    const files = temporaryFolder({
      "ann/index.html": page("Ann"),
      "bob/index.html": page("Bob"),
      "wiki/index.php": INDEX,
      "wiki/sorry.html": page("Sorry"),
      "wiki/staff/rota.html": page("Rota"),
      "staff.htpasswd": "ada:{PLAIN}secret\n",
      "fpm.conf": `[global]\nerror_log = fpm.log\n[www]\nuser = nobody\ngroup = nogroup
        listen = fpm.sock\nlisten.mode = 0666\npm = static\npm.max_children = 2\n`,
    });
    const version = await output(findProgram("php"), [
      "-r",
      "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;",
    ]);
    php = start(findProgram(`php-fpm${version}`, "php-fpm"), [
      "-n",
      "-F",
      "-p",
      files,
      "-y",
      join(files, "fpm.conf"),
    ]);
    await until("PHP-FPM", () => existsSync(join(files, "fpm.sock")));
    shop = await startSite();
    const sites = (folder, port) =>
      ["conf.d/portreeve.conf", "sites-enabled/blogs", "sites-enabled/wiki", "sites-enabled/shop"]
        .map((name) =>
          recipe(`/etc/nginx/${name}`, {
            "listen 80": `listen 127.0.0.1:${port}`,
            "127.0.0.1:3000": `127.0.0.1:${shop.port}`,
            "/run/php/php-fpm.sock": join(files, "fpm.sock"),
            "/srv": files,
            "/etc/nginx": files,
            "/var/log/nginx": folder,
            "/var/lib/nginx": folder,
            "fastcgi.conf": "/etc/nginx/fastcgi.conf",
          }),
        )
        .join("") + `include /etc/nginx/mime.types; ${oddSite(port, files)}`;
    // The service's config, but for a user that not every machine has.
    const config = readFileSync(join(projectFolder, "packaging/daemon.conf"), "utf8").replace(
      /^user = .*/m,
      "user = nobody",
    );
    rig = await startDaemon(
      { after: (end) => endings.push(end) },
      `${config}exempt = /hooks`,
      sites,
    );
  });
  after(() => Promise.all([php?.stop(), shop?.stop(), ...endings.map((end) => end())]));

  const visitor = (site, headers = curlHeaders()) => ({
    from: newAddress(),
    headers: { Host: `${site}.example.org`, ...headers },
  });
  const get = (path, client) => request(rig.url + path, client);

  it("tells its hosts apart by their first name, each in its own mode", async () => {
    const [scanner, watched] = [visitor("www.ann"), visitor("bob")];
    const refusal = await getBlocked(rig.url, scanner);
    assert.equal((await get("/health", scanner)).status, 204);
    const misses = await repeat(40, (index) => get(`/missing-${index}`, watched));
    assert.ok(misses.every(({ status }) => status === 404));
    const line = `429 block ${refusal.headers["portreeve-id"]}\n`;
    await until("the log", () =>
      readFileSync(join(rig.folder, "portreeve.log"), "utf8").includes(line),
    );

    const from = newAddress();
    await rig.command("deny", from, "--site", "ann.example.org");
    await rig.answers(from, 403, { site: "www.ann.example.org" });
    assert.equal(
      (await rig.get(from, { site: "wiki.example.org", path: "/articles/1" })).status,
      200,
    );
  });

  it("serves PHP through try_files, and lets a blocked browser pass the check", async () => {
    const reader = visitor("wiki", navigationHeaders());
    const first = await get("/articles/1?a=b", reader);
    assert.match(first.text, /pass \/articles\/1\?a=b $/);
    assert.match(first.headers.link, /\.portreeve\/seen/);

    const refusal = await getBlocked(rig.url, reader);
    assertRefusal(refusal);
    assert.doesNotMatch(refusal.text, /Sorry/);
    const writer = withHeaders(reader, {
      Cookie: await passCheck(rig.url, reader, refusal),
      "Content-Type": "application/x-www-form-urlencoded",
    });
    const saved = await get("/articles/2", { ...writer, method: "POST", body: "text=tide" });
    assert.match(saved.text, /tide$/);
  });

  it("blocks whoever guesses auth_basic's passwords, and nobody who knows one", async () => {
    const logIn = (client, password) =>
      get(
        "/staff/rota.html",
        withHeaders(client, { Authorization: `Basic ${btoa(`ada:${password}`)}` }),
      );
    const [guesser, ada] = [visitor("wiki"), visitor("wiki")];
    const guesses = await repeat(40, (index) => logIn(guesser, index));
    assert.deepEqual([guesses[0].status, guesses.at(-1).policy], [401, "block"]);
    assert.ok((await repeat(40, () => logIn(ada, "secret"))).every(({ status }) => status === 200));
  });

  it("judges cache hits too, and lets nothing store a refusal or the beacon", async () => {
    const [reader, tool] = [visitor("shop", navigationHeaders()), visitor("shop")];
    assert.match((await get("/articles/7", reader)).headers.link, /seen/);
    assert.equal((await get("/articles/7", tool)).headers.link, undefined);
    const { headers } = await get("/.portreeve/seen", reader);
    assert.deepEqual([headers["cache-control"], headers.expires], ["no-store", undefined]);

    await getBlocked(rig.url, tool);
    assertRefusal(await get("/articles/7", tool));
    assertRefusal(await get("/articles/8", tool));
    assert.equal((await get("/articles/8", reader)).status, 200);
    assert.equal(shop.requests.filter(({ url }) => url === "/articles/7").length, 1);
  });

  it("lets no CDN store its answers by a header that is meant for the site's", async () => {
    const lifetimes = async (path) => {
      const { headers } = await get(path, visitor("odd"));
      return ["cdn-cache-control", "surrogate-control", "x-accel-expires"].filter(
        (name) => headers[name],
      );
    };
    assert.equal((await lifetimes("/index.html")).length, 3);
    assert.deepEqual(await lifetimes("/.portreeve/seen"), []);
  });

  it("offers no beacon that a policy from add_header forbids", async () => {
    const reader = () => visitor("odd", navigationHeaders());
    assert.equal((await get("/strict/", reader())).headers.link, undefined);
    assert.match((await get("/index.html", reader())).headers.link, /seen/);
  });

  it("counts `return 444` as a miss", async () => {
    const scanner = visitor("odd");
    const probes = await repeat(40, (index) => get(`/${index}.php`, scanner).catch(() => ({})));
    assert.equal(probes.at(-1).policy, "block");
  });

  it("goes by the URL that was sent, and leaves alone the error page of an off location", async () => {
    const scanner = visitor("odd");
    await until(
      "a block",
      async () => (await get(`/${Math.random()}`, scanner)).policy === "block",
      { interval: 0 },
    );
    assert.equal((await get("/hooks/push", scanner)).status, 200);
    assert.equal((await get("/free/missing", scanner)).status, 404);
    assertRefusal(await get("/app/page", scanner));
  });

  it("makes the clearance Secure when a front end says that TLS is in use", async () => {
    const reader = visitor("ann", { ...navigationHeaders(), "X-Forwarded-Proto": "https" });
    const challenge = challengeOf(await getBlocked(rig.url, reader));
    const { headers } = await submit(rig.url, reader, challenge.token, solve(challenge));
    assert.match(headers["set-cookie"][0], /; Secure$/);
  });
});
