// The recipes of docs/deployment.md, and the front ends that run them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./files.js";
import { freePort } from "./network.js";
import { projectFolder } from "./portreeve.js";
import { findProgram, startListening } from "./processes.js";
import { startScene } from "./scene.js";

const PAGE = readFileSync(join(projectFolder, "docs/deployment.md"), "utf8");

/** The code block whose first line is `# name`, with each key of `changes` replaced by its value. */
export function recipe(name, changes = {}) {
  const block = PAGE.split(/^```.*\n/m).find((text) => text.startsWith(`# ${name}\n`));
  assert.ok(block, `docs/deployment.md has no recipe ${name}`);
  return Object.entries(changes).reduce((text, [from, to]) => text.replaceAll(from, to), block);
}

const hostOf = (url) => new URL(url).host;

/** The sample site and a `serve` with the recipe `name`, followed by `more`. */
export function startSceneFrom(name, { changes, more = "", ...options } = {}) {
  const config = (site) => recipe(name, { "127.0.0.1:3000": hostOf(site), ...changes }) + more;
  return startScene({ ...options, config, upstream: undefined });
}

const APACHE_MODULES = ["mpm_event", "authz_core", "proxy", "proxy_http", "headers"];

/** How each runs a recipe on a port of loopback: its files, and its command in their folder. */
const SERVERS = {
  caddy: (text, port) => ({
    files: {
      Caddyfile: `{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n}
        ${text.replace("wiki.example.org", `http://:${port}`)}`,
    },
    args: ["run"],
  }),
  traefik: (text, port) => ({
    files: { "wiki.yml": text.replaceAll("wiki.example.org", "127.0.0.1") },
    args: [
      `--entrypoints.web.address=127.0.0.1:${port}`,
      "--providers.file.filename=wiki.yml",
      "--global.checknewversion=false",
      "--global.sendanonymoususage=false",
    ],
  }),
  haproxy: (text, port) => ({
    files: {
      "haproxy.cfg": `defaults\ntimeout connect 30s\ntimeout client 60s\ntimeout server 60s
        ${text.replace(":80\n", `127.0.0.1:${port}\n`)}`,
    },
    args: ["-n", "1000", "-f", "haproxy.cfg"],
  }),
  apache2: (text, port) => ({
    files: {
      "apache.conf": [
        ...APACHE_MODULES.map(
          (name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`,
        ),
        `Listen 127.0.0.1:${port}\nServerName localhost\nPidFile pid\nErrorLog errors`,
        "User www-data\nGroup www-data",
        text.replace("*:80", `*:${port}`),
      ].join("\n"),
    },
    // NO_DETACH gives it a process group of its own, which it signals when it stops.
    args: ["-d", ".", "-f", "apache.conf", "-DNO_DETACH"],
  }),
};

/** Runs `program` with the recipe `name` in front of a scene. */
export async function startFront(program, name, scene) {
  const port = await freePort();
  const text = recipe(name, {
    "127.0.0.1:8080": hostOf(scene.url),
    "127.0.0.1:3000": hostOf(scene.site.url),
  });
  const { files, args } = SERVERS[program](text, port);
  const cwd = temporaryFolder(files);
  const env = { HOME: cwd, XDG_CONFIG_HOME: cwd, XDG_DATA_HOME: cwd };
  const front = await startListening(port, findProgram(program), args, { cwd, env });
  return Object.assign(front, { url: `http://127.0.0.1:${port}` });
}
