// Command lines of the benchmarks. A flag is `{ help, read, preset }`; only `help` is required.
import { basename } from "node:path";
import { parseArgs } from "node:util";

export function count(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) {
    throw new Error(`"${text}" is not a whole number from 1 up`);
  }
  return Number(text);
}

/** A flag that takes some of a table's keys, with commas between them; by default all. */
export function names(table) {
  const known = Object.keys(table);
  const check = (name) => {
    if (!known.includes(name)) {
      throw new Error(`"${name}" is not one of ${known.join(", ")}`);
    }
    return name;
  };
  return { help: `some of ${known}`, read: (text) => text.split(",").map(check), preset: known };
}

/** Ends the program on --help or a mistake. */
export function readFlags(flags) {
  const entries = Object.entries(flags);
  const options = Object.fromEntries(entries.map(([name]) => [name, { type: "string" }]));
  try {
    const { values } = parseArgs({ options: { ...options, help: { type: "boolean" } } });
    if (values.help) {
      for (const [name, { help, preset }] of entries) {
        console.log(
          `--${name.padEnd(10)} ${help}${typeof preset === "number" ? ` (${preset})` : ""}`,
        );
      }
      process.exit(0);
    }
    return Object.fromEntries(
      entries.map(([name, { read = String, preset }]) => [
        name,
        name in values ? read(values[name]) : preset,
      ]),
    );
  } catch (error) {
    console.error(`${basename(process.argv[1])}: ${error.message}; see --help`);
    return process.exit(2);
  }
}
