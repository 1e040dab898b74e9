// `portreeve daemon` beside an nginx of the test's own, which serves a.test and b.test.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { request } from "./client.js";
import { temporaryFolder } from "./files.js";
import { curlHeaders } from "./headers.js";
import { freePort } from "./network.js";
import { modulePath, portreeve, portreeveJson, startPortreeve, withRuntime } from "./portreeve.js";
import { findProgram, startListening } from "./processes.js";
import { until } from "./wait.js";

const isRoot = process.getuid() === 0;

function twoSites(folder, port) {
  const site = (name) => `server { listen 127.0.0.1:${port}; server_name ${name}; }`;
  return `access_log off; root ${folder}/www; default_type text/html;
    set_real_ip_from 127.0.0.1; portreeve on; ${site("a.test")} ${site("b.test")}`;
}

function nginxConfig(folder, http) {
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  return `load_module ${modulePath};
    daemon off; pid ${folder}/nginx.pid; ${isRoot ? "user www-data;" : ""}
    events {}
    http {
      log_not_found off;
      ${paths.map((path) => `${path}_temp_path ${folder}/temp;`).join(" ")}
      portreeve_link ${folder}/run/link;
      ${http}
    }`;
}

/**
 * Starts both, and stops them when the test `t` ends. `config` is the text of the daemon's file.
 * `sites(folder, port)` gives directives for the http block in place of those of the two sites.
 * With `nginxFirst`, the daemon waits for `start()`.
 */
export async function startDaemon(t, config = "", sites = twoSites, { nginxFirst = false } = {}) {
  const folder = temporaryFolder({
    "www/index.html": "<p>Welcome</p>".repeat(200),
    "run/.keep": "",
  });
  const port = await freePort();
  const rig = {
    folder,
    url: `http://127.0.0.1:${port}`,
    state: join(folder, "run/state"),
    link: join(folder, "run/link"),
    configure: (text) => writeFileSync(join(folder, "portreeve.conf"), text),
    launch: (...more) =>
      startPortreeve([
        ...["daemon", "--config", join(folder, "portreeve.conf"), "--admin", "127.0.0.1:0"],
        ...["--state", rig.state, "--link", rig.link],
        ...more,
      ]),
    async start(...more) {
      const daemon = (rig.daemon = rig.launch(...more));
      await until("the daemon to be ready", () => daemon.ended || /ready/.test(daemon.stdout));
      if (daemon.ended) {
        throw new Error(daemon.stderr);
      }
    },
    run: (...words) => portreeve([...words, "--state", rig.state]),
    command: (...words) => portreeveJson([...words, "--state", rig.state]),
    get: (from, { path = "/", site = "a.test", headers = curlHeaders() } = {}) =>
      request(rig.url + path, { from, headers: { Host: site, ...headers } }),
    /** Waits until a request from there gets `status`. */
    answers: (from, status, options) =>
      until(
        `${from} to get ${status}`,
        async () => (await rig.get(from, options)).status === status,
        {
          interval: 100,
        },
      ),
    /** Waits until `status --json` meets the condition, and returns it. */
    shows: (what, condition) =>
      until(what, () => rig.command("status").then((status) => condition(status) && status), {
        interval: 200,
      }),
    warns: (name) =>
      rig.shows(`a warning of ${name}`, ({ warnings }) =>
        warnings.some((each) => each.name === name),
      ),
  };
  rig.configure(config);
  if (!nginxFirst) {
    await rig.start();
  }
  writeFileSync(join(folder, "nginx.conf"), nginxConfig(folder, sites(folder, port)));
  const args = ["-e", "stderr", "-p", folder, "-c", "nginx.conf"];
  t.after(() => Promise.all([rig.daemon?.stop(), rig.nginx?.stop()]));
  rig.nginx = await startListening(port, findProgram("nginx"), args, withRuntime());
  return rig;
}
