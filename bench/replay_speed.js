// Lines a second and peak memory of `portreeve replay`, beside GoAccess, on invented logs of a busy
// wiki: readers, monitors, scanners and guessers, and a swarm in every fourth hour.
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as log from "../tests/support/access_log.js";
import { temporaryFolder } from "../tests/support/files.js";
import { programPath } from "../tests/support/portreeve.js";
import { output } from "../tests/support/processes.js";
import { count, readFlags } from "./support/flags.js";

const flags = readFlags({
  lines: {
    help: "lengths of the logs, with commas between them",
    read: (text) => text.split(",").map(count),
    preset: [1e6, 1e7],
  },
  runs: { help: "of replay; the fastest counts", read: count, preset: 3 },
  goaccess: { help: "the longest log to give GoAccess", read: count, preset: 1e7 },
  folder: { help: "keep the logs in this folder" },
});

function hourOfTraffic(hour, random) {
  const time = log.START + hour * 3600;
  const first = hour * 20000;
  const at = (n) => ({ address: log.addressOf(first + n), time: time + random() * 2000 });
  const monitor = { address: "192.0.2.1", agent: "Monitor/1.0", path: "/", time };
  return [
    log.readers({ count: 3000, seconds: 3600, random, time, first }),
    log.series({ ...monitor, count: 60, gap: 60 }),
    log.scanner({ ...at(4000), count: 1500, gap: 0.1 }),
    log.guesser({ ...at(4001), count: 500, gap: 2 }),
    hour % 4 === 3 ? log.swarm({ time, first: first + 5000, count: 12000, gap: 0.3, random }) : [],
  ];
}

function writeLog(path, lines) {
  const random = log.seeded(1);
  rmSync(path, { force: true });
  for (let hour = 0, left = lines, later = []; left > 0; hour++) {
    const end = log.START + (hour + 1) * 3600;
    const requests = [later, ...hourOfTraffic(hour, random)].flat().sort((a, b) => a.time - b.time);
    const due = requests.filter(({ time }) => time < end).slice(0, left);
    later = requests.filter(({ time }) => time >= end);
    appendFileSync(path, log.logOf([due]));
    left -= due.length;
  }
}

/** CPU time, so that other work on the machine matters little. Needs GNU time. */
async function measure(command) {
  const file = join(temporaryFolder(), "time");
  await output("/usr/bin/time", ["-f", "%U %S %M", "-o", file, ...command], { timeout: 3.6e6 });
  const [user, system, kilobytes] = readFileSync(file, "utf8").split(" ").map(Number);
  return { seconds: user + system, megabytes: Math.round(kilobytes / 1000) };
}

const folder = flags.folder ?? temporaryFolder();
const rows = [];
for (const lines of flags.lines) {
  const path = join(folder, `${lines}.log`);
  const row = (program, { seconds, megabytes }) =>
    rows.push({ program, lines, "lines/s": Math.round(lines / seconds), "peak MB": megabytes });
  writeLog(path, lines);
  const runs = [];
  while (runs.length < flags.runs) {
    runs.push(await measure([programPath, "replay", path, "--report", join(folder, "a.html")]));
  }
  row("portreeve", runs.sort((a, b) => a.seconds - b.seconds)[0]);
  if (lines <= flags.goaccess) {
    const options = ["--log-format=COMBINED", "--no-progress", "-o", join(folder, "b.html")];
    row("goaccess", await measure(["goaccess", path, ...options]));
  }
}
console.table(rows);
