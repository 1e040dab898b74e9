// `cmake --install`, and what it installs. tests/deploy/fresh-debian checks the packages.
import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { temporaryFolder } from "../support/files.js";
import { freePort } from "../support/network.js";
import { buildFolder, withRuntime } from "../support/portreeve.js";
import { output, startListening } from "../support/processes.js";
import { getBlocked } from "../support/scene.js";

describe("an installed tree", () => {
  let first, prefix, program;
  const read = (path) => readFileSync(join(prefix, path), "utf8");

  before(async () => {
    const folder = temporaryFolder();
    [first, prefix] = [join(folder, "a prefix"), join(folder, "moved")];
    await output("cmake", ["--install", buildFolder, "--prefix", first]);
    renameSync(first, prefix);
    program = join(prefix, "bin/portreeve");
  });

  it("protects a site with its own module, also after a move", async (t) => {
    const port = await freePort();
    const flags = [
      "--listen",
      `127.0.0.1:${port}`,
      "--admin",
      "127.0.0.1:0",
      "--state",
      join(prefix, "state"),
    ];
    const server = await startListening(port, program, ["serve", ...flags], withRuntime());
    t.after(() => server.stop());
    assert.equal((await getBlocked(`http://127.0.0.1:${port}`)).status, 429);
  });

  it("has a service that names the prefix of the install", () => {
    assert.ok(
      read("lib/systemd/system/portreeve.service").includes(
        `\nExecStart="${first}/bin/portreeve" daemon`,
      ),
    );
  });

  it("has man pages with every command, flag and setting", async () => {
    const plain = (path) =>
      read(path)
        .replaceAll(/\\f(\(..|\[.*?\]|.)|\\&/g, "")
        .replaceAll(/\\-|\\\(hy/g, "-");
    const manual = plain("share/man/man1/portreeve.1");
    const help = (...words) => output(program, [...words, "--help"], withRuntime());
    for (const [, command] of (await help()).matchAll(/^ {2}(\S+(?: \S+)?) {2}/gm)) {
      const section = manual.split(/^\.SS/m).find((text) => text.includes(`portreeve ${command} `));
      for (const [flag] of (await help(...command.split(" "))).matchAll(/(?<=^ {2})--\S+/gm)) {
        assert.ok(section.includes(`\n${flag}`), `${command} ${flag}`);
      }
    }
    assert.match(
      plain("share/man/man5/portreeve.conf.5"),
      /^retention_days = N.*\n(\..*\n)+days for.*Default: 7/m,
    );
  });

  it("completes commands and their flags in bash", async () => {
    const script = `. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
      _portreeve "$1" "\${@: -1}" "\${@: -2:1}"; echo "\${COMPREPLY[@]}"`;
    const file = join(prefix, "share/bash-completion/completions/portreeve");
    const complete = async (...words) =>
      (await output("bash", ["-c", script, file, program, ...words], withRuntime())).trim();
    assert.equal(await complete("s"), "serve sim status");
    assert.equal(await complete("sim", ""), "filter patrol");
    assert.equal(await complete("sim", "patrol", "--sched"), "--scheduler");
    assert.equal(await complete("deny", "192.0.2.1", "--un"), "--undo");
    assert.equal(await complete("nonsense", "--"), "");
  });
});
