// Solves a proof of work with the check page's own script, which is several times as fast as
// hashing through node:crypto.
import { readFileSync } from "node:fs";
import { compileFunction } from "node:vm";

const script = readFileSync(new URL("../../../web/check/check.js", import.meta.url), "utf8");
const runScript = compileFunction(script, ["document", "fetch"]);

/** Gives the nonce. The script's request to redeem it is caught, and never answered. */
export function solveProof(token, bits) {
  return new Promise((resolve) =>
    runScript(
      { getElementById: () => ({ dataset: { token, bits } }) },
      (url) => new Promise(() => resolve(/nonce=(\d+)/.exec(url)[1])),
    ),
  );
}
