// A private DokuWiki: the distribution's code, with settings, users and pages of its own.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { temporaryFolder, writeFiles } from "./files.js";
import { freePort } from "./network.js";
import { descendants, findProgram, startListening } from "./processes.js";

const CODE = "/usr/share/dokuwiki";
const DATA_FOLDERS = "attic cache index locks log media media_attic media_meta meta pages tmp";

export const wikiUser = { name: "editor", password: "correct horse battery" };

function pageFiles(count) {
  const link = (index) => `  * [[topic${index % count}|Topic ${index % count}]]\n`;
  const files = {
    "data/pages/start.txt": `====== Harbour wiki ======\n\n${[0, 1, 2].map(link).join("")}`,
  };
  for (let index = 0; index < count; index++) {
    const links = [index + 1, index * 2 + 2, index * 7 + 3].map(link).join("");
    files[`data/pages/topic${index}.txt`] =
      `====== Topic ${index} ======\n\nNotes on berth ${index}.\n\n${links}`;
  }
  return files;
}

function settingFiles(folder) {
  const hash = createHash("sha1").update(wikiUser.password).digest("hex");
  return {
    "prepend.php": `<?php define('DOKU_CONF', __DIR__ . '/conf/');`,
    "conf/local.php": `<?php
      $conf['title'] = 'Harbour wiki';
      $conf['savedir'] = '${folder}/data';
      $conf['useacl'] = 1;
      $conf['passcrypt'] = 'sha1';
      $conf['dnslookups'] = 0;
      $conf['updatecheck'] = 0;`,
    "conf/acl.auth.php": "* @ALL 1\n* @user 8\n",
    "conf/users.auth.php": `${wikiUser.name}:${hash}:Editor:editor@example.org:user\n`,
    "sessions/.keep": "",
    ...Object.fromEntries(DATA_FOLDERS.split(" ").map((name) => [`data/${name}/.keep`, ""])),
  };
}

/**
 * Anyone may read /doku.php?id=start and topic0 to topic(pages - 1); `wikiUser` may edit.
 * `files` adds to its conf/ and data/ folders.
 * Missing files are answered 404. `stderr` is PHP's log, with a line for each request.
 */
export async function startDokuWiki({ pages = 200, workers = 3, files = {} } = {}) {
  const folder = temporaryFolder();
  writeFiles(folder, { ...settingFiles(folder), ...pageFiles(pages), ...files });
  const port = await freePort();
  const settings = {
    auto_prepend_file: join(folder, "prepend.php"),
    "session.save_path": join(folder, "sessions"),
    "opcache.enable_cli": 1,
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => ["-d", `${name}=${value}`]);
  const router = join(folder, "router.php");
  // PHP's own server would answer a missing path with the nearest index.php.
  writeFiles(folder, {
    "router.php": `<?php
      if (file_exists('${CODE}' . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH))) { return false; }
      http_response_code(404);
      echo '<h1>Not Found</h1>';`,
  });
  const php = await startListening(
    port,
    findProgram("php"),
    [...flags, "-S", `127.0.0.1:${port}`, "-t", CODE, router],
    {
      env: { PHP_CLI_SERVER_WORKERS: String(workers) },
    },
  );
  // PHP does not pass a signal on to its workers.
  const stopWorkers = () => descendants(php.pid).forEach(({ pid }) => process.kill(pid));
  process.prependListener("exit", stopWorkers);
  const stopServer = php.stop;
  return Object.assign(php, {
    url: `http://127.0.0.1:${port}`,
    port,
    pageFile: (id) => join(folder, "data/pages", `${id}.txt`),
    stop() {
      process.off("exit", stopWorkers);
      stopWorkers();
      return stopServer();
    },
  });
}
