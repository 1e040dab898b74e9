// Honest tools keep working with no configuration, on a calm site and beside a swarm.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent } from "node:http";
import { after, before, describe, it } from "node:test";
import { temporaryFolder, writeFiles } from "../support/files.js";
import { curlHeaders, navigationHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import { reply } from "../support/origin.js";
import { output } from "../support/processes.js";
import {
  getBlocked,
  getRefused,
  heldOff,
  newBrowserClient,
  repeat,
  startScene,
} from "../support/scene.js";
import {
  CREDENTIALS,
  aptRoutes,
  gitRoutes,
  lfsRoutes,
  sha256,
  storageRoutes,
} from "../support/services.js";
import { FEED } from "../support/site.js";
import { newMachine } from "../support/tools.js";
import { sleep } from "../support/wait.js";

const ARCHIVE = randomBytes(3_000_000);

const FEED_READERS = [
  {
    "User-Agent": "Mozilla/5.0 (compatible; Miniflux/2.2.0; +https://miniflux.app)",
    Accept: "application/xml, application/atom+xml, application/rss+xml, text/html, */*;q=0.9",
    "Accept-Encoding": "br, gzip",
  },
  {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Thunderbird/128.3.0",
    Accept: "application/atom+xml,application/rss+xml;q=0.9,application/xml;q=0.7,*/*;q=0.1",
    "Accept-Language": "en-US,en;q=0.5",
    "Accept-Encoding": "gzip, deflate",
    Connection: "keep-alive",
  },
];

const PREVIEWERS = [
  curlHeaders("facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)"),
  curlHeaders("Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)"),
  {
    "User-Agent": "Mozilla/5.0 (compatible; Mastodon/4.3.0)",
    Accept: "text/html",
    "Accept-Encoding": "gzip",
  },
];

const CONDITIONS = {
  "on a calm site": async () => {},
  "while two swarms with browsers' names are held off": (scene) =>
    Promise.all(
      [scene.scrape(), scene.scrape(() => navigationHeaders())].map((each) => heldOff(each)),
    ),
};

function downloadTests(scene) {
  it("curl and wget save a download byte for byte", async () => {
    const machine = await newMachine(scene().url);
    const url = `${machine.url}/apt/tide-tables.deb`;
    await machine.run("curl", ["-fsS", "-o", "curl.deb", url]);
    await machine.run("wget", ["-q", "--tries=1", "-O", "wget.deb", url]);
    assert.equal(sha256(readFileSync(machine.path("curl.deb"))), sha256(ARCHIVE));
    assert.equal(sha256(readFileSync(machine.path("wget.deb"))), sha256(ARCHIVE));
  });

  it("a refused download fails, and saves no page in the file's place", async () => {
    const machine = await newMachine(scene().url);
    const client = { ...newBrowserClient(), from: machine.from };
    await getRefused(scene().url, client);
    const disguise = Object.entries(client.headers).flatMap((pair) => ["-H", pair.join(": ")]);
    const download = machine.run("curl", [
      "-fsS",
      ...disguise,
      "-O",
      `${machine.url}/apt/tide-tables.deb`,
    ]);
    await assert.rejects(download, /returned error: 4\d\d/);
    assert.throws(() => readFileSync(machine.path("tide-tables.deb")), /ENOENT/);
  });

  it("apt-get updates its lists and fetches a package", async () => {
    const machine = await newMachine(scene().url);
    writeFiles(machine.home, {
      "apt.conf": `Dir "${machine.home}"; Dir::State::status "/dev/null"; APT::Sandbox::User "root";`,
      "etc/apt/sources.list": `deb [trusted=yes] ${machine.url}/apt /\n`,
      "var/lib/apt/lists/partial/.keep": "",
      "var/cache/apt/archives/partial/.keep": "",
    });
    const settings = { APT_CONFIG: machine.path("apt.conf") };
    await machine.run("apt-get", ["update"], settings);
    await machine.run("apt-get", ["download", "tide-tables"], settings);
    assert.equal(sha256(readFileSync(machine.path("tide-tables_1.0_all.deb"))), sha256(ARCHIVE));
  });
}

function readerTests(scene) {
  const getAsNewcomer = (path, headers) => scene().get(path, { from: newAddress(), headers });

  it("feed readers named Mozilla get their XML without cookies", async () => {
    for (const headers of FEED_READERS) {
      assert.equal((await getAsNewcomer("/feed.xml", headers)).text, FEED);
    }
  });

  it("link previews get the page's own OpenGraph tags", async () => {
    for (const headers of PREVIEWERS) {
      const { text } = await getAsNewcomer("/articles/7", headers);
      assert.match(text, /property="og:title" content="Article 7"/, headers["User-Agent"]);
    }
  });

  for (const program of ["w3m", "lynx"]) {
    it(`${program} shows the content`, async () => {
      const machine = await newMachine(scene().url);
      assert.match(await machine.run(program, ["-dump", `${machine.url}/articles/7`]), /Article 7/);
    });
  }

  it("robots.txt and ACME challenges stay reachable, even for a blocked client", async () => {
    const blocked = { from: newAddress(), headers: { "User-Agent": "dirb" } };
    await getBlocked(scene().url, blocked);
    for (const client of [newBrowserClient(), blocked]) {
      assert.match((await scene().get("/robots.txt", client)).text, /^User-agent/);
      assert.equal((await scene().get("/.well-known/acme-challenge/Zm9v", client)).text, "proof");
    }
  });
}

function repositoryTests(scene, repositories) {
  it("git pushes and clones, large files through LFS included", async () => {
    await output("git", ["init", "--bare", "-b", "main", `${repositories}/charts.git`]);
    const [author, reader] = await repeat(2, () => newMachine(scene().url));
    for (const machine of [author, reader]) {
      await machine.run("git", ["lfs", "install", "--skip-repo"]);
      await machine.run("git", ["config", "--global", "lfs.url", `${machine.url}/lfs`]);
    }
    const files = { "chart.bin": randomBytes(200_000), "soundings.dat": randomBytes(1_500_000) };
    writeFiles(author.path("charts"), { ...files, ".gitattributes": "*.bin filter=lfs -text\n" });
    const push = ["push", `${author.url}/git/charts.git`, "main"];
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Add charts"], push]) {
      await author.run("git", ["-C", "charts", ...args]);
    }
    await reader.run("git", ["clone", `${reader.url}/git/charts.git`]);
    for (const [name, bytes] of Object.entries(files)) {
      assert.equal(sha256(readFileSync(reader.path(`charts/${name}`))), sha256(bytes));
    }
    assert.ok(scene().site.requests.some(({ url }) => url.startsWith("/lfs/data/")));
  });
}

function programTests(scene) {
  /** A program with one connection, whose every request must get the status it expects. */
  function newProgram(headers) {
    const client = { from: newAddress(), agent: new Agent({ keepAlive: true }) };
    return async (method, path, expected, body, extra) => {
      const settings = { ...client, method, body, headers: { ...headers, ...extra } };
      const { status, policy } = await scene().get(path, settings);
      assert.equal(status, expected, `${method} ${path} got ${status}, policy ${policy}`);
    };
  }
  const JSON_TYPE = { "Content-Type": "application/json" };

  it("a JSON API client pages through a list and writes back", async () => {
    const call = newProgram({ "User-Agent": "okhttp/4.12.0", Accept: "application/json" });
    await repeat(100, (index) => call("GET", `/api/berths?page=${index}`, 200));
    await repeat(30, (index) => call("PUT", `/api/berths/${index}`, 200, "{}", JSON_TYPE));
  });

  it("a burst of webhooks arrives", async () => {
    const call = newProgram({ ...curlHeaders("GitHub-Hookshot/8e03811"), ...JSON_TYPE });
    await repeat(40, (index) => call("POST", "/api/hook", 200, `{"delivery":${index}}`));
  });

  it("the site's calls to itself arrive", async () => {
    const call = newProgram(curlHeaders("WordPress/6.6; http://127.0.0.1"));
    const form = { "Content-Type": "application/x-www-form-urlencoded" };
    await repeat(5, async (index) => {
      await call("POST", `/wp-cron.php?doing_wp_cron=${index}`, 200, "", form);
      await sleep(200);
    });
  });

  it("a CI runner polls for jobs", async () => {
    const call = newProgram({
      "User-Agent": "gitlab-runner 17.4.0",
      Accept: "application/json",
      ...JSON_TYPE,
    });
    await repeat(100, () => call("POST", "/jobs/request", 204, '{"token":"glrt"}'));
  });

  it("an image of forty new layers is pushed to a registry", async () => {
    const call = newProgram({
      "User-Agent": "docker/27.3.1 go/go1.22.7",
      "Accept-Encoding": "gzip",
    });
    const login = { Authorization: CREDENTIALS };
    await call("GET", "/v2/", 401);
    await repeat(40, (index) =>
      call("HEAD", `/v2/app/blobs/sha256:${sha256(`${index}`)}`, 404, undefined, login),
    );
    await repeat(40, async (index) => {
      await call("POST", "/v2/app/blobs/uploads/", 202, "", login);
      await call("PATCH", `/v2/app/blobs/uploads/${index}`, 202, randomBytes(20_000), login);
      await call("PUT", `/v2/app/blobs/uploads/${index}?digest=${index}`, 201, "", login);
    });
    await call("PUT", "/v2/app/manifests/latest", 201, "{}", login);
  });

  it("an authenticated WebDAV sync of 4,000 files completes, 404s and all", async () => {
    const call = newProgram({
      ...curlHeaders("Mozilla/5.0 (Linux) mirall/3.14.1"),
      Authorization: CREDENTIALS,
    });
    await repeat(4000, async (index) => {
      await call("PROPFIND", `/dav/photos/${index}.jpg`, 404, "", { Depth: "0" });
      await call("PUT", `/dav/photos/${index}.jpg`, 201, `picture ${index}`);
    });
  });
}

for (const [condition, arrange] of Object.entries(CONDITIONS)) {
  describe(`honest tools ${condition}`, () => {
    const repositories = temporaryFolder();
    let scene;

    before(async () => {
      const routes = {
        ...gitRoutes(repositories),
        ...lfsRoutes(),
        ...aptRoutes(ARCHIVE),
        ...storageRoutes(),
        "/wp-cron.php": (_, response) => reply(response, 200, "text/html", ""),
        "/jobs/request": (_, response) => response.writeHead(204).end(),
      };
      scene = await startScene({ routes });
      await arrange(scene);
    });
    after(() => scene.stop());

    for (const declare of [downloadTests, readerTests, repositoryTests, programTests]) {
      declare(() => scene, repositories);
    }
  });
}
