// Real command-line clients, each from an address of its own and free of the user's settings.
import { join } from "node:path";
import { temporaryFolder } from "./files.js";
import { startRelay } from "./network.js";
import { output } from "./processes.js";

/** A machine that reaches `site` at `url`. Its programs run in `home` and must succeed. */
export async function newMachine(site) {
  const { url, from } = await startRelay(site);
  const home = temporaryFolder({
    ".gitconfig": "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n",
  });
  const env = {
    HOME: home,
    XDG_CONFIG_HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    no_proxy: "127.0.0.1",
  };
  return {
    url,
    from,
    home,
    path: (name) => join(home, name),
    run: (command, args, settings) =>
      output(command, args, { cwd: home, env: { ...env, ...settings } }),
  };
}
