// Lines a second and peak memory of `portreeve replay`, beside GoAccess, on invented logs of a busy
// wiki: readers, monitors, scanners and guessers, and a swarm in every fourth hour.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as log from "../tests/support/access-log.js";
import { temporaryFolder } from "../tests/support/files.js";
import { programPath } from "../tests/support/portreeve.js";
import { output } from "../tests/support/processes.js";
import { count, readFlags } from "./support/flags.js";

const flags = readFlags({
  millions: {
    help: "lines of the logs, with commas between them",
    read: (text) => text.split(",").map(count),
    preset: [1, 10],
  },
  runs: { help: "of replay; the fastest counts", read: count, preset: 3 },
  goaccess: { help: "the most millions to give GoAccess", read: count, preset: 10 },
  folder: { help: "keep the logs in this folder, and use them again" },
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

function writeFirstMillion(path) {
  const random = log.seeded(1);
  for (let hour = 0, left = 1e6, later = []; left > 0; hour++) {
    const end = log.START + (hour + 1) * 3600;
    const requests = [later, ...hourOfTraffic(hour, random)].flat().sort((a, b) => a.time - b.time);
    const due = requests.filter(({ time }) => time < end).slice(0, left);
    later = requests.filter(({ time }) => time >= end);
    appendFileSync(path, log.logOf([due]));
    left -= due.length;
  }
}

/** Each further million is the first one again, a year later. */
function logOfMillions(folder, millions) {
  const path = join(folder, `${millions * 1e6}.log`);
  if (!existsSync(path) && millions === 1) {
    writeFirstMillion(path);
  } else if (!existsSync(path)) {
    const bytes = readFileSync(logOfMillions(folder, 1));
    for (let year = 2025; year < 2025 + millions; year++) {
      appendFileSync(path, bytes);
      for (let at = 0; (at = bytes.indexOf(`/${year}:`, at)) >= 0;) {
        at += bytes.write(`/${year + 1}`, at);
      }
    }
  }
  return path;
}

/** Needs GNU time. */
async function measure(command) {
  const file = join(temporaryFolder(), "time");
  await output("/usr/bin/time", ["-f", "%e %U %S %M", "-o", file, ...command], { timeout: 3.6e6 });
  const [seconds, user, system, kilobytes] = readFileSync(file, "utf8").split(" ").map(Number);
  return { seconds, cpuSeconds: user + system, megabytes: Math.round(kilobytes / 1000) };
}

const folder = flags.folder ?? temporaryFolder();
const rows = [];
for (const millions of flags.millions) {
  const [path, lines] = [logOfMillions(folder, millions), millions * 1e6];
  const row = (program, { seconds, cpuSeconds, megabytes }) =>
    rows.push({
      program,
      lines,
      "lines/s": Math.round(lines / seconds),
      "lines/CPU s": Math.round(lines / cpuSeconds),
      "peak MB": megabytes,
    });
  const runs = [];
  while (runs.length < flags.runs) {
    runs.push(await measure([programPath, "replay", path, "--report", join(folder, "a.html")]));
  }
  row("portreeve", runs.sort((a, b) => a.seconds - b.seconds)[0]);
  if (millions <= flags.goaccess) {
    const options = ["--log-format=COMBINED", "--no-progress", "-o", join(folder, "b.html")];
    row("goaccess", await measure(["goaccess", path, ...options]));
  }
}
console.table(rows);
