// Solves proofs of work on another thread, so that the arena keeps its pace meanwhile.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { MessageChannel, Worker, isMainThread, parentPort } from "node:worker_threads";
import { projectFolder } from "../../../tests/support/portreeve.js";

let worker;

export async function solveProof(token, bits) {
  if (!worker) {
    worker = new Worker(new URL(import.meta.url));
    worker.unref();
  }
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ token, bits, answer: port2 }, [port2]);
  const [nonce] = await once(port1, "message");
  port1.close();
  return nonce;
}

if (!isMainThread) {
  // The check page's own script is several times as fast as hashing through node:crypto. Its
  // request to redeem the nonce is caught, and never answered.
  const script = readFileSync(join(projectFolder, "web/check/check.js"), "utf8");
  const runScript = compileFunction(script, ["document", "fetch"]);
  parentPort.on("message", ({ token, bits, answer }) => {
    runScript(
      { getElementById: () => ({ dataset: { token, bits } }) },
      (url) => new Promise(() => answer.postMessage(/nonce=(\d+)/.exec(url)[1])),
    );
  });
}
