// Whether memory stays flat while every request brings a new address and a new URL.
import { readFileSync } from "node:fs";
import { descendants } from "../../tests/support/processes.js";
import { marked } from "../support/figures.js";
import { CHROME, startLoad, urlOf } from "./load.js";
import { withServers } from "./servers.js";

const SLICE_SECONDS = 3;
const UNANSWERED_MAX = 1000; // that wrk has numbered when it stops
const MEGABYTES_MAX = 64;
const GROWTH_MAX = 1.1;

const peakMegabytes = (pid) =>
  /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;

async function flood({ ports, pids: [master, daemon] }, millions) {
  const url = urlOf(ports.http1, "/local/");
  const peaks = [];
  for (let sent = 0, number = 0; sent < millions * 1e6;) {
    const script = ["newcomers.lua", number];
    const answered = await startLoad({ url, headers: CHROME, script }, SLICE_SECONDS).answered;
    sent += answered;
    number += answered + UNANSWERED_MAX;
    const processes = [daemon, ...descendants(master).map(({ pid }) => pid)];
    peaks.push({ sent, megabytes: processes.reduce((sum, pid) => sum + peakMegabytes(pid), 0) });
  }
  return peaks;
}

export async function measureMemory(site, { millions }) {
  const peaks = await withServers(site, ["Portreeve"], (server) => flood(server, millions));
  const [early, last] = [peaks.find(({ sent }) => sent >= (millions * 1e6) / 5), peaks.at(-1)];
  const text = ({ sent, megabytes }) =>
    `${megabytes.toFixed(0)} MB after ${(sent / 1e6).toFixed(1)} million`;
  const met = last.megabytes <= Math.min(MEGABYTES_MAX, GROWTH_MAX * early.megabytes);
  return [
    [
      "Memory of daemon and worker, every address and URL new",
      marked(`${text(early)}, ${text(last)}`, met),
      `flat, ≤ ${MEGABYTES_MAX} MB`,
    ],
  ];
}
