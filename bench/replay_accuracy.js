// How `portreeve replay` treats the visits of real logs whose nature is plain to see. The rules
// that label them were written by a model, and look at names that the filter never does.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { replayFiles } from "../tests/support/replay.js";
import { count, readFlags } from "./support/flags.js";

const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"`;
const COMBINED = new RegExp(
  String.raw`^(?:\S+\.\S+:\d+ )?(\S+) .*?\] ${QUOTED} (\d+) \S+ ${QUOTED} ${QUOTED}?$`,
);
const BOT = /bot|crawl|spider|slurp|scan|headless|preview|https?:|feed|rss/i;
const ASSET = /\.(css|js|png|jpe?g|gif|svg|webp|woff2?)(\?|$)/i;
const MONITOR = /uptime|monitor|pingdom|statuscake|nagios|check_http|zabbix|site24x7|health/i;
const FEED_READER = /feed|rss|newsblur|newsboat|liferea|netvibes|inoreader|theoldreader/i;
const FEED = /(feed|rss|atom)[^/]*\/?$/i;
const LOGIN = /xmlrpc|log-?in|sign-?in/i;
const PROBE = /\/\.[a-z]|\.(php|aspx?|bak|sql|ya?ml|env|ini|zip)\b|admin|config|cgi-bin/i;

const flags = readFlags({
  logs: { help: "combined logs, or folders of rotated ones, with commas between them", preset: "" },
  persistent: { help: "requests that make an abuser persistent", read: count, preset: 100 },
  list: { help: "also list the visits of this label" },
});

const share = (requests, test) => requests.filter(test).length / requests.length;
const loadsAssets = ({ requests }) =>
  requests.some(({ path, status, referrer }) => ASSET.test(path) && status < 400 && referrer);
const persists = ({ requests }) => requests.length >= flags.persistent;
const paths = (requests) => new Set(requests.map(({ path }) => path)).size;
const missesPage = ({ path, status }) => status === 404 && !ASSET.test(path);
const misses = ({ status }) => [400, 403, 404, 405].includes(status);
const guesses = ({ method, path }) => method === "POST" && LOGIN.test(path);
const probes = ({ path, status }) => status === 404 || PROBE.test(path);

const only = (visit, test, least) => !loadsAssets(visit) && share(visit.requests, test) > least;

/** The first that fits counts: some scanners crawl the site as a browser would. */
const LABELS = {
  monitors: ({ agent }) => MONITOR.test(agent),
  feeds: ({ agent, requests }) =>
    FEED_READER.test(agent) || share(requests, ({ path }) => FEED.test(path)) > 0.8,
  guessers: (visit) => persists(visit) && only(visit, guesses, 0.8),
  scanners: (visit) =>
    persists(visit) &&
    (paths(visit.requests.filter(missesPage)) >= 100 ||
      (paths(visit.requests) >= 20 && only(visit, probes, 0.7))),
  "returning probes": (visit) => persists(visit) && only(visit, misses, 0.7),
  people: (visit) => /^Mozilla/.test(visit.agent) && !BOT.test(visit.agent) && loadsAssets(visit),
};

const textOf = (file) =>
  String(file.endsWith(".gz") ? gunzipSync(readFileSync(file)) : readFileSync(file));

function readVisits(files) {
  const visits = new Map();
  for (const line of files.flatMap((file) => textOf(file).split(/\r?\n/))) {
    const [, address, request, status, referrer, agent] = COMBINED.exec(line) ?? [];
    if (address) {
      const [method, path = ""] = request.split(" ");
      const key = `${address} ${agent === "-" ? "" : agent.replaceAll('\\"', '"')}`;
      visits.set(key, visits.get(key) ?? { agent, requests: [] });
      visits.get(key).requests.push({ method, path, status: +status, referrer: referrer !== "-" });
    }
  }
  return visits;
}

async function labelledResults(log) {
  const files = statSync(log).isDirectory()
    ? readdirSync(log).map((name) => join(log, name))
    : [log];
  const visits = readVisits(files);
  return (await replayFiles([...files, "--site", "_"])).list.map((result) => {
    const visit = visits.get(`${result.address} ${result.agent}`);
    return { ...result, label: visit && Object.keys(LABELS).find((name) => LABELS[name](visit)) };
  });
}

function summarise(log, label, results) {
  const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
  const [requests, restricted] = [total("requests"), total("restricted")];
  const percent = Number(((100 * restricted) / requests).toFixed(2));
  return { log: basename(log), label, visits: results.length, requests, restricted, percent };
}

if (!flags.logs) {
  console.error("replay_accuracy.js: name the logs with --logs; see --help");
  process.exit(2);
}
const rows = [];
for (const log of flags.logs.split(",")) {
  const results = await labelledResults(log);
  for (const label of Object.keys(LABELS)) {
    const labelled = results.filter((result) => result.label === label);
    if (labelled.length > 0) {
      rows.push(summarise(log, label, labelled));
    }
    if (label === flags.list) {
      labelled.forEach((result) => console.log(JSON.stringify(result)));
    }
  }
}
console.table(rows);
