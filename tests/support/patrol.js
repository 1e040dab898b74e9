// A daemon that patrols folders of its own, with a webhook that records its notifications.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder, writeFiles } from "./files.js";
import { freePort } from "./network.js";
import { startOrigin } from "./origin.js";
import { portreeve, portreeveJson, startPortreeve, untilReady } from "./portreeve.js";
import { until } from "./wait.js";

/** A list as the config writes it. */
export const words = (...items) => `{${items.map((item) => `'${item}'`).join(", ")}}`;

/** A command that runs a shell script with the component's path as $0. */
export const script = (text) => words("sh", "-c", text, "{path}");

export const siteName = (index) => `site${index}.test`;

export function siteFolders(count) {
  const root = temporaryFolder();
  for (let index = 0; index < count; index++) {
    writeFiles(join(root, siteName(index)), { "index.php": "version 1", "name.txt": `${index}` });
  }
  return root;
}

export const linesOf = (path) =>
  existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];

export const describeFindings = ({ findings }) => findings.map((f) => `${f.kind} ${f.subject}`);

/** The operator's view of the patrol in a state folder. */
export function operate(state) {
  const command = (...args) => portreeveJson(["patrol", ...args, "--state", state]);
  const statusWhen = (what, condition) =>
    until(what, () => command().then((status) => condition(status) && status), { interval: 100 });
  return {
    command,
    statusWhen,
    run: (...args) => portreeve(["patrol", ...args, "--state", state]),
    probe: async (name) => (await command("probe", name)).components[0],
    baselines: () => statusWhen("the baselines", (status) => status.states.new === 0),
  };
}

/** `events(n)` waits for n notifications, and gives all so far. */
export async function startWebhook(t) {
  const origin = await startOrigin();
  t.after(() => origin.stop());
  const events = async (count = 0) => {
    await until(`${count} notifications`, () => origin.requests.length >= count);
    return origin.requests.map(({ body }) => JSON.parse(body));
  };
  return { setting: `notify_webhook = "${origin.url}"`, events };
}

/** Starts `portreeve daemon`, and waits until every component has a baseline. */
export async function startPatrol(t, config, options) {
  const folder = temporaryFolder();
  const [file, state, link] = ["portreeve.conf", "state", "link"].map((name) => join(folder, name));
  const webhook = await startWebhook(t);
  const admin = `127.0.0.1:${await freePort()}`;
  const configure = (text) => writeFileSync(file, `${text}\n${webhook.setting}\n`);
  const patrol = {
    ...operate(state),
    state,
    configure,
    adminUrl: `http://${admin}`,
    events: webhook.events,
    async start() {
      const flags = ["--config", file, "--state", state, "--link", link, "--admin", admin];
      await untilReady((patrol.daemon = startPortreeve(["daemon", ...flags], options)));
    },
    reload(text) {
      configure(text);
      process.kill(patrol.daemon.pid, "SIGHUP");
    },
  };
  configure(config);
  t.after(() => patrol.daemon.stop());
  await patrol.start();
  await patrol.baselines();
  return patrol;
}
