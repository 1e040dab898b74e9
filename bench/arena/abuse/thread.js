// Runs scripted abuse on a thread of its own, where it cannot hold up the site or the people.
import { once } from "node:events";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";
import { drawn } from "../addresses.js";
import { randomSource } from "../random.js";
import { SITES } from "../sites/index.js";
import * as scripts from "./scripts.js";

const REPORT_MS = 250;

/** Abuse by the script of this name. It gets a *stage*: as much of the cell as it needs. */
export const scripted = (script) => async (cell, phase) => {
  const { site, host, defence, recording, arena, ledger } = cell;
  const stage = { host, port: defence.port, own: defence.own, recording, versions: arena.versions };
  const plan = { ...phase, abuse: undefined };
  const labels = [...cell.random.labels, "abuse"];
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { drawn, script, plan, stage, labels, site: site.name },
  });
  worker.on("message", ({ attempts, unanswered }) => {
    attempts.forEach((attempt) => ledger.attempt(...attempt));
    ledger.unanswered += unanswered;
  });
  await once(worker, "message");
  const ended = once(worker, "exit");
  ended.catch(() => {});
  return {
    stop() {
      worker.postMessage("stop");
      return ended;
    },
  };
};

async function runScript({ script, plan, stage, labels, site }) {
  const log = { attempts: [], unanswered: 0 };
  const report = () => {
    parentPort.postMessage(log);
    Object.assign(log, { attempts: [], unanswered: 0 });
  };
  const random = randomSource(...labels);
  const abuse = scripts[script]({ ...stage, site: SITES[site].description, log, random }, plan);
  report();
  setInterval(report, REPORT_MS);
  await once(parentPort, "message");
  await abuse.stop();
  report();
  process.exit();
}

if (!isMainThread) {
  await runScript(workerData);
}
