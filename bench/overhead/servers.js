// The servers under comparison. Each gives `{ ports, pids, stop }`; `pids` are those to charge.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFile, temporaryFolder } from "../../tests/support/files.js";
import { freePort } from "../../tests/support/network.js";
import { modulePath, portreeveJson, startPortreeve } from "../../tests/support/portreeve.js";
import { findProgram, startListening } from "../../tests/support/processes.js";
import { until } from "../../tests/support/wait.js";
import { modSecurity, startNginx, upstream } from "../support/nginx.js";
import { denyAgents, largeConfig } from "./rules.js";

const cores = /Cpus_allowed_list:(.*)/.exec(readFileSync("/proc/self/status"))[1].match(/\d+/g);

/** Of the cores that we may use, the server has the first, and the load and the site the last. */
export const SERVER_CORE = cores[0];
export const LOAD_CORE = cores.at(-1);
const mask = (core) => `1${"0".repeat(core)}`;
const pinned = (...each) => `worker_cpu_affinity ${each.map(mask).join(" ")};`;

export const HOST = "www.example.test";
const PAGE = "<p>The tide turns at six.</p>\n".repeat(34);

export async function startSite() {
  const port = await freePort();
  const root = temporaryFolder({ large: PAGE.repeat(100) });
  return startNginx(port, {
    main: pinned(LOAD_CORE),
    http: `default_type text/html; sendfile on;
      server {
        listen 127.0.0.1:${port};
        location / { return 200 "${PAGE}"; }
        location = /small { default_type application/json; return 200 '{"tide": "high"}'; }
        location = /large { root ${root}; }
      }`,
  });
}

/**
 * Every nginx is this one. `ports.http1` and `ports.http2` pass requests to the site, and so does
 * `ports.strict`, which has the directives `strict`. Below /files/ it serves the folder `files`,
 * and below /local/ a page of its own.
 */
async function startFront(site, { main = "", http = "", strict = "", workers = 1 } = {}) {
  const ports = { http1: await freePort(), http2: await freePort(), strict: await freePort() };
  const files = temporaryFolder();
  const locations = `location / { proxy_pass http://site; } location /files/ { alias ${files}/; }
    location /local/ { default_type text/html; return 200 "${PAGE}"; }`;
  const nginx = await startNginx(ports.http1, {
    main: `${main} worker_processes ${workers}; ${pinned(...[SERVER_CORE, LOAD_CORE].slice(0, workers))}`,
    http: `${http} ${upstream(site.port)}
      proxy_buffers 8 16k;
      set_real_ip_from 127.0.0.1;
      real_ip_header X-Forwarded-For;
      server { listen 127.0.0.1:${ports.http1} reuseport; listen 127.0.0.1:${ports.http2} http2;
        server_name ${HOST}; ${locations} }
      server { listen 127.0.0.1:${ports.strict}; server_name ${HOST}; ${strict} ${locations} }`,
  });
  return { ports, files, pids: [nginx.pid], stop: () => nginx.stop() };
}

async function startFiltered(site, workers, flags = []) {
  const folder = temporaryFolder();
  const link = join(folder, "link");
  const state = join(folder, "state");
  const daemon = startPortreeve([
    ...["daemon", "--state", state, "--link", link],
    ...["--admin", `127.0.0.1:${await freePort()}`],
    ...flags,
  ]);
  await until("the daemon's model", () => {
    if (daemon.ended) {
      throw new Error(`The daemon ended:\n${daemon.stderr}`);
    }
    return daemon.stdout.includes("ready");
  });
  // Any load that wrk can make is abuse. Observing does all the same work, and then passes it.
  const front = await startFront(site, {
    main: `load_module ${modulePath};`,
    http: `portreeve observe; portreeve_link ${link};`,
    strict: "portreeve on;",
    workers,
  });
  return {
    ...front,
    pids: [...front.pids, daemon.pid],
    command: (...words) => portreeveJson([...words, "--state", state]),
    stop: () => Promise.all([front.stop(), daemon.stop()]),
  };
}

async function startCaddy(site) {
  const port = await freePort();
  const home = temporaryFolder({
    Caddyfile: `{\n admin off\n auto_https off\n}
      http://:${port} {\n bind 127.0.0.1\n reverse_proxy 127.0.0.1:${site.port}\n}\n`,
  });
  const command = ["--cpu-list", SERVER_CORE, findProgram("caddy"), "run"];
  const env = { HOME: home, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home };
  const caddy = await startListening(port, "taskset", command, { cwd: home, env });
  return { ports: { http1: port }, pids: [caddy.pid], stop: () => caddy.stop() };
}

async function startWithRules(site) {
  const filter = await startFiltered(site, 1, ["--config", largeConfig(HOST)]);
  await denyAgents(filter);
  return filter;
}

const SERVERS = {
  nginx: (site) => startFront(site),
  Portreeve: (site) => startFiltered(site, 1),
  "two workers": (site) => startFiltered(site, 2),
  "many rules": startWithRules,
  // With a policy of the operator's, a new model comes twice a second whatever the traffic.
  "ever learning": (site) =>
    startFiltered(site, 1, ["--config", temporaryFile("config", "policy own { }\n")]),
  ModSecurity: (site) => startFront(site, modSecurity()),
  Caddy: startCaddy,
};

/** Gives what `use(...servers)` gives, with servers of these kinds running meanwhile. */
export async function withServers(site, kinds, use) {
  const servers = await Promise.all(kinds.map((kind) => SERVERS[kind](site)));
  try {
    return await use(...servers);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}
