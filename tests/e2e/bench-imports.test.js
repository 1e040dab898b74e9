// CI runs no benchmark, so nothing else notices when one imports what has been renamed.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { it } from "node:test";

function scriptsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) {
      return scriptsIn(new URL(`${entry.name}/`, folder));
    }
    return entry.name.endsWith(".js") ? [new URL(entry.name, folder)] : [];
  });
}

it("the benchmarks import only what the project's modules export", () => {
  const imports = scriptsIn(new URL("../../bench/", import.meta.url)).flatMap((script) =>
    [...readFileSync(script, "utf8").matchAll(/^import \{([^}]*)\} from "(\.[^"]*)"/gm)].flatMap(
      ([, names, path]) =>
        [...names.matchAll(/(\w+)(?: as \w+)?/g)].map(([, name]) => ({ script, name, path })),
    ),
  );
  assert.ok(imports.length > 0);
  for (const { script, name, path } of imports) {
    const exported = new RegExp(`^export (?:[a-z* ]+ |\\{[^}]*\\b)${name}\\b`, "m");
    assert.match(readFileSync(new URL(path, script), "utf8"), exported, `${name} in ${script}`);
  }
});
