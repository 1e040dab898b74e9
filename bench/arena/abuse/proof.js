// Solves proofs of work on another thread, so that the arena keeps its pace meanwhile.
import { once } from "node:events";
import { MessageChannel, Worker, isMainThread, parentPort } from "node:worker_threads";
import { solve } from "../../../tests/support/scene.js";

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
  parentPort.on("message", ({ token, bits, answer }) => {
    answer.postMessage(solve({ token, bits }));
  });
}
