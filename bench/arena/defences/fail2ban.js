// A private fail2ban that reads nginx's log. A ban is a file that nginx looks for: the firewall is
// never touched.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder, writeFiles } from "../../../tests/support/files.js";
import { findProgram, start } from "../../../tests/support/processes.js";
import { until } from "../../../tests/support/wait.js";
import { startProxy } from "./nginx.js";

// The stock nginx filters know a few paths only. Operators add one for client errors, as here.
const settings = (folder) => ({
  "fail2ban.conf": `[Definition]
loglevel = INFO
logtarget = ${folder}/fail2ban.log
syslogsocket = auto
socket = ${folder}/fail2ban.sock
pidfile = ${folder}/fail2ban.pid
dbfile = None
dbpurgeage = 1d
allowipv6 = no
`,
  "jail.conf": `[errors]
enabled = true
filter = errors
action = mark
backend = polling
logpath = ${folder}/access.log
usedns = no
ignoreself = false
maxretry = 5
findtime = 10m
bantime = 10m
`,
  "filter.d/errors.conf": `[Definition]
failregex = ^<ADDR> .*" (400|401|403|404) \\d+ "
`,
  "action.d/mark.conf": `[Definition]
actionban = touch ${folder}/banned/<ip>
actionunban = rm -f ${folder}/banned/<ip>
`,
  "banned/.keep": "",
});

export async function startFail2ban(origin) {
  const folder = temporaryFolder();
  writeFiles(folder, settings(folder));
  const nginx = await startProxy(origin, {
    folder,
    location: `access_log access.log; if (-f ${folder}/banned/$remote_addr) { access_log off; return 403; }`,
  });
  const server = start(findProgram("fail2ban-server"), ["-c", folder, "-f", "start"]);
  const log = join(folder, "fail2ban.log");
  await until("fail2ban to start", () => {
    if (server.ended) {
      throw new Error(`fail2ban ended:\n${server.stderr}`);
    }
    return existsSync(log) && readFileSync(log, "utf8").includes("Jail 'errors' started");
  });
  return { port: nginx.port, stop: () => Promise.all([server.stop(), nginx.stop()]) };
}
