// Runs `portreeve replay` on the text of a log.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFile, temporaryFolder } from "./files.js";
import { portreeveJson } from "./portreeve.js";

/** The summary, with what --visits wrote as `list`. `args` names the logs. */
export async function replayFiles(args, options) {
  const file = join(temporaryFolder(), "visits.jsonl");
  const summary = await portreeveJson(["replay", ...args, "--visits", file], options);
  const lines = readFileSync(file, "utf8").trimEnd().split("\n");
  return { ...summary, list: lines.map((line) => JSON.parse(line)) };
}

export function replayText(text, args = []) {
  return replayFiles([temporaryFile("access.log", text), ...args]);
}

/** The share of these visits' requests that was restricted. */
export function restrictedShare(visits) {
  const total = (key) => visits.reduce((sum, visit) => sum + visit[key], 0);
  return total("restricted") / total("requests");
}
