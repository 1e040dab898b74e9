// Honest jobs of real programs. A job succeeds only if the program got the site's own data.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../../../tests/support/files.js";
import { findProgram, run } from "../../../tests/support/processes.js";
import { startGateway } from "../gateway.js";
import { DOWNLOAD, REPOSITORY, WEBHOOK } from "../sites/common.js";

const EVENT = '{"build":41,"state":"passed"}';

/** Each gives a command, and a test of its output and its folder. */
export const JOBS = {
  curl: ({ url, site }) => [
    ["curl", "-fsS", url + site.data.path],
    (text) => text.includes(site.data.text),
  ],
  webhook: ({ url }) => [
    ["curl", "-fsS", "--json", EVENT, url + WEBHOOK],
    (text) => text === EVENT,
  ],
  wget: ({ url }) => [["wget", "-qO-", url + DOWNLOAD.path], (text) => text === DOWNLOAD.text],
  git: ({ url }) => [
    ["git", "clone", "--quiet", "--template=", url + REPOSITORY, "clone"],
    (_, folder) => existsSync(join(folder, "clone/README.md")),
  ],
  w3m: ({ url, site }) => [
    ["w3m", "-dump", url + site.plainPage.path],
    (text) => text.includes(site.plainPage.text),
  ],
  newsboat: () => [
    ["newsboat", "-u", "feeds", "-c", "cache", "-x", "reload", "print-unread"],
    (text) => /^[1-9]\d* unread/m.test(text),
  ],
};

/** Spawn options for a program with no settings of the user's, whose only way out is `gateway`. */
export function behind(gateway, folder) {
  const env = {
    HOME: folder,
    http_proxy: gateway.url,
    HTTP_PROXY: gateway.url,
    no_proxy: "",
    NO_PROXY: "",
  };
  return { cwd: folder, env };
}

export async function runJob(cell, job, address) {
  const exchanges = [];
  const gateway = await startGateway(
    cell.route((exchange) => {
      exchanges.push(exchange);
      return address;
    }),
  );
  const folder = temporaryFolder({ feeds: `${cell.url}${cell.site.feed}\n` });
  const [[program, ...args], succeeded] = JOBS[job](cell);
  const time = Date.now();
  const { status, stdout, stderr } = await run(findProgram(program), args, behind(gateway, folder));
  gateway.stop();
  const ok = status === 0 && succeeded(stdout, folder);
  const refusal = exchanges.find(({ refused }) => refused);
  return {
    job,
    program,
    time,
    ok,
    refusal: refusal && `${refusal.status} ${refusal.decision ?? ""} ${refusal.url}`,
    toldToRetry: refusal?.toldToRetry,
    fault: ok || refusal ? undefined : `${job} ended with ${status}: ${stderr.trim()}`,
  };
}
