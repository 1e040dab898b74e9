// An intruder cannot hide behind the patrol's limits, nor make it run out of memory or time there.
import assert from "node:assert/strict";
import { linkSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { temporaryFolder, writeFiles } from "../support/files.js";
import { reply, startOrigin } from "../support/origin.js";
import { describeFindings, startPatrol } from "../support/patrol.js";

const caps = [`--data=${256 << 20}`, "--cpu=20", "--core=0"];

describe("past its limit", { concurrency: true }, () => {
  it("a page of nested elements is a finding that cannot be accepted", async (t) => {
    let text = "<title>Shop</title>";
    const origin = await startOrigin((_, response) => reply(response, 200, "text/html", text));
    t.after(() => origin.stop());
    const config = `patrol_tick = 1h component shop { pages = {"${origin.url}/"} }`;
    const patrol = await startPatrol(t, config, { caps });
    text += "<div>".repeat(800_000);
    const { incident } = await patrol.probe("shop");
    assert.deepEqual(describeFindings(incident), ["tangled its elements nest more than 1024 deep"]);
    assert.match((await patrol.run("accept", "shop")).stderr, /still not clean/);
  });

  it("a folder's new paths are a finding as far as they were seen", async (t) => {
    const root = temporaryFolder({ a: "" });
    const config = `patrol_tick = 1h component site { path = ${root} }`;
    const patrol = await startPatrol(t, config, { caps });
    await patrol.probe("site");
    // Each of these bytes counts as the four that show it.
    const deep = join(...Array(15).fill("\x01".repeat(255)));
    writeFiles(root, { [join(deep, "x")]: "" });
    for (let index = 0; index < 9000; index++) {
      linkSync(join(root, "a"), join(root, deep, `${index}`));
    }
    const { state, notes, incident } = await patrol.probe("site");
    assert.equal(state, "finding", JSON.stringify(notes));
    assert.match(notes.files, /over 1000000 entries or 128 MiB of paths/);
    const { count, findings } = incident;
    assert.ok(count > 8000 && count < 9000 && findings.every(({ kind }) => kind === "added"));
  });
});
