// Sets faults on Portreeve while a swarm and readers visit it, and checks what docs/faults.md says
// of each. All traffic stays on loopback. It takes about a quarter of an hour.
import { count, names, readFlags } from "../support/flags.js";
import { faults } from "./faults.js";
import { kills } from "./kills.js";

const soaks = { kills, ...faults };
const flags = readFlags({
  faults: names(soaks),
  kills: { help: "how often to kill the daemon", read: count, preset: 200 },
  reloads: { help: "how often to reload", read: count, preset: 100 },
});

let failed = 0;
for (const name of flags.faults) {
  try {
    const results = await soaks[name](flags);
    console.log(`ok    ${name}`);
    results.forEach((line) => console.log(`        ${line}`));
  } catch (error) {
    failed++;
    console.log(`FAIL  ${name}\n${error.stack}`);
  }
}
process.exit(failed > 0 ? 1 : 0);
