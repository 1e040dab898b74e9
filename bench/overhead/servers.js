// The servers under comparison. Each gives `{ ports, pids, stop }`; `pids` are those to charge.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../../tests/support/files.js";
import { freePort } from "../../tests/support/network.js";
import { modulePath, startPortreeve } from "../../tests/support/portreeve.js";
import { findProgram, startListening } from "../../tests/support/processes.js";
import { until } from "../../tests/support/wait.js";
import { modSecurity, startNginx, upstream } from "../support/nginx.js";

/** The server under test has the first core, and the load and the site have the second. */
export const LOAD_CORE = "1";
const SERVER_CORE = "0";
const pinned = (core) => `worker_cpu_affinity ${(1 << core).toString(2)};`;

const PAGE = "<p>The tide turns at six.</p>\n".repeat(34);

export async function startSite() {
  const port = await freePort();
  return startNginx(port, {
    main: pinned(LOAD_CORE),
    http: `server { listen 127.0.0.1:${port}; default_type text/html; return 200 "${PAGE}"; }`,
  });
}

/**
 * Every nginx is this one. `ports.http1` and `ports.http2` pass requests to the site, and so does
 * `ports.strict`, which has the directives `strict`. Below /files/ it serves the folder `files`.
 */
async function startFront(site, { main = "", http = "", strict = "", workers = 1 } = {}) {
  const ports = { http1: await freePort(), http2: await freePort(), strict: await freePort() };
  const files = temporaryFolder();
  const locations = `location / { proxy_pass http://site; } location /files/ { alias ${files}/; }`;
  const nginx = await startNginx(ports.http1, {
    main: `${main} worker_processes ${workers};
      ${workers === 1 ? pinned(SERVER_CORE) : "worker_cpu_affinity auto;"}`,
    http: `${http} ${upstream(site.port)}
      set_real_ip_from 127.0.0.1;
      real_ip_header X-Forwarded-For;
      server { listen 127.0.0.1:${ports.http1} reuseport; listen 127.0.0.1:${ports.http2} http2; ${locations} }
      server { listen 127.0.0.1:${ports.strict}; ${strict} ${locations} }`,
  });
  return { ports, files, pids: [nginx.pid], stop: () => nginx.stop() };
}

async function startFiltered(site, workers) {
  const folder = temporaryFolder();
  const link = join(folder, "link");
  const daemon = startPortreeve([
    ...["daemon", "--state", join(folder, "state"), "--link", link],
    ...["--admin", `127.0.0.1:${await freePort()}`],
    ...(process.getuid() === 0 ? ["--link-group", "nogroup"] : []),
  ]);
  await until("the daemon's model", () => {
    if (daemon.ended) {
      throw new Error(`The daemon ended:\n${daemon.stderr}`);
    }
    return existsSync(join(link, "model"));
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

export const SERVERS = {
  nginx: (site) => startFront(site),
  Portreeve: (site) => startFiltered(site, 1),
  "two workers": (site) => startFiltered(site, 2),
  ModSecurity: (site) => startFront(site, modSecurity()),
  Caddy: startCaddy,
};
