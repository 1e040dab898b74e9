// Temporary folders, removed when the test program ends.
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const folders = [];

process.on("exit", () => {
  for (const folder of folders) {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
});

/** Writes `{ "relative/path": content }` below a folder. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** A new folder holding `files`. Servers that give up root can still read it. */
export function temporaryFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "reeve-"));
  folders.push(folder);
  chmodSync(folder, 0o755);
  writeFiles(folder, files);
  return folder;
}

/** The path of a new file. */
export function temporaryFile(name, content) {
  return join(temporaryFolder({ [name]: content }), name);
}

/** The path of a file in the inner folder of a link folder. */
export function linkFile(link, name) {
  return join(link, readdirSync(link).find((each) => /^[0-9a-f]{24}$/.test(each)) ?? "", name);
}

/** For a folder in which a running daemon may make files again while they are being removed. */
export function removeFolderInUse(folder, tries = 5) {
  try {
    rmSync(folder, { recursive: true });
  } catch (error) {
    if (!["ENOTEMPTY", "ENOENT"].includes(error.code) || tries === 1) {
      throw error;
    }
    removeFolderInUse(folder, tries - 1);
  }
}
