// Plays Vowpal Wabbit on the visits, rewards and features that the default learner gets.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../tests/support/files.js";
import { buildFolder } from "../tests/support/portreeve.js";

const SETTINGS = "--cbify 3 --cbify_cs --cb_explore_adf --regcbopt --mellowness 0.01 -l 0.15 -b 22";

// Returns the CPU seconds that the script's commands took. Arguments are "$1" and so on.
function cpuSeconds(script, args) {
  const printed = execFileSync("bash", ["-c", `set -eo pipefail; ${script}; times`, "-", ...args]);
  const [user, system] = [...String(printed).matchAll(/(\d+)m([\d.,]+)s/g)]
    .slice(-2)
    .map(([, minutes, seconds]) => 60 * minutes + Number(seconds.replace(",", ".")));
  return user + system;
}

/** `command` is shell text that starts it. Its time is net of starting up and reading its cache. */
export function vowpalWabbit({ command, corpus, rewards, steps }) {
  const folder = temporaryFolder();
  const [cache, predictions] = [join(folder, "cache"), join(folder, "predictions")];
  const examples = join(buildFolder, "bench", "learners_examples");
  const vw = `${command} --quiet ${SETTINGS} --cache_file "$1"`;
  cpuSeconds(`"$3" "$4" "$5" "$6" 1 | ${vw} -d /dev/stdin -p "$2"`, [
    cache,
    predictions,
    examples,
    corpus,
    rewards,
    steps,
  ]);
  const learning = cpuSeconds(`${vw} -d /dev/null`, [cache]);
  const reading = cpuSeconds(
    `${command} --quiet -b 22 --csoaa 3 --noop --cache_file "$1" -d /dev/null`,
    [cache],
  );
  const lines = readFileSync(predictions, "utf8").trim().split("\n");
  rmSync(folder, { recursive: true });
  if (lines.length !== Number(steps)) {
    throw new Error(`Vowpal Wabbit made ${lines.length} choices in ${steps} steps`);
  }
  const regret = lines.reduce((sum, line) => {
    const [action, regrets] = line.split(" ");
    return sum + Number(regrets.split(",")[action - 1]);
  }, 0);
  return { regret, step_nanoseconds: ((learning - reading) * 1e9) / steps };
}
