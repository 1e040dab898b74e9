// `portreeve daemon` beside an nginx of the test's own, which serves a.test and b.test.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { request } from "./client.js";
import { temporaryFolder } from "./files.js";
import { curlHeaders } from "./headers.js";
import { freePort } from "./network.js";
import { startNginx } from "./nginx.js";
import {
  modulePath,
  portreeve,
  portreeveJson,
  startPortreeve,
  untilReady,
  withRuntime,
} from "./portreeve.js";
import { shows, warns } from "./status.js";
import { until } from "./wait.js";

const isRoot = process.getuid() === 0;

function twoSites(folder, port) {
  const site = (name) => `server { listen 127.0.0.1:${port}; server_name ${name}; }`;
  return `access_log off; root ${folder}/www; default_type text/html;
    set_real_ip_from 127.0.0.1; portreeve on; ${site("a.test")} ${site("b.test")}`;
}

/** For `sites`: an nginx whose own config lets the filter only observe. */
export const observingSite = (folder, port) =>
  `access_log off; portreeve observe; server { listen 127.0.0.1:${port}; root ${folder}/www; }`;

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
    start: (...more) => untilReady((rig.daemon = rig.launch(...more))),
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
    shows: (what, condition) => shows(rig, what, condition),
    warns: (name) => warns(rig, name),
  };
  rig.configure(config);
  if (!nginxFirst) {
    await rig.start();
  }
  t.after(() => Promise.all([rig.daemon?.stop(), rig.nginx?.stop()]));
  rig.nginx = await startNginx(port, {
    folder,
    main: `load_module ${modulePath}; ${isRoot ? "user www-data;" : ""}`,
    http: `log_not_found off; portreeve_link ${rig.link}; ${sites(folder, port)}`,
    ...withRuntime(),
  });
  return rig;
}
