import assert from "node:assert/strict";
import { test } from "node:test";
import { temporaryFile } from "../support/files.js";
import { portreeve, portreeveJson } from "../support/portreeve.js";

const HEADER = "class\tmethod\ttarget\tagent\n";
const REWARDS =
  "class,pass,sandbox,throttle\nperson,.9,.4,.35\nrobot,.4,.35,.85\nscanner,.2,.85,.45\n";
const KINDS = [
  (i) => `person\tGET\t/blog/post-${i}\tMozilla/5.0 (X11; Linux) Firefox/${100 + (i % 7)}.0\n`,
  (i) => `robot\tGET\t/blog/post-${i}\tMozilla/5.0 (compatible; Spider${i % 5}/2.1)\n`,
  (i) => `scanner\tPOST\t/old${i}/login.php\tfetcher/${i % 3}.4\n`,
];
const VISITS = HEADER + Array.from({ length: 90 }, (_, i) => KINDS[i % 3](i)).join("");

function command({ visits = VISITS, rewards = REWARDS, steps = 20000, flags = [] } = {}) {
  return [
    ...["sim", "filter", "--steps", String(steps), ...flags],
    ...["--corpus", temporaryFile("visits.tsv", visits)],
    ...["--rewards", temporaryFile("rewards.csv", rewards)],
  ];
}

const simulate = (...flags) => portreeveJson(command({ flags }));

test("the default learner beats CMABFAS, which beats the baseline", async () => {
  const regrets = [];
  for (const learner of ["default", "cmabfas", "clusters"]) {
    const { regret, wrong, curve } = await simulate("--learner", learner);
    assert.ok(wrong * 0.39 < regret && regret < wrong * 0.66, "a wrong choice costs 0.4 to 0.65");
    assert.equal(curve.at(-1), regret);
    regrets.push(regret);
  }
  assert.ok(3 * regrets[0] < regrets[1] && 2 * regrets[1] < regrets[2], String(regrets));
});

test("runs are the mean of consecutive seeds", async () => {
  const [a, b] = [await simulate("--seed", "7"), await simulate("--seed", "8")];
  const both = await simulate("--seed", "7", "--runs", "2");
  assert.notEqual(a.regret, b.regret);
  assert.ok(Math.abs(both.regret - (a.regret + b.regret) / 2) < 1e-6);
  assert.ok(Math.abs(both.regret_deviation - Math.abs(a.regret - b.regret) / Math.SQRT2) < 1e-6);
});

test("late rewards cost regret, and full feedback saves some", async () => {
  const regret = async (...flags) => (await simulate("--runs", "3", ...flags)).regret;
  const plain = await regret();
  assert.ok((await regret("--full-feedback")) < plain);
  assert.ok((await regret("--delay", "1000")) > 5 * plain);
  const blind = await simulate("--delay", "20000");
  assert.ok(Math.abs(blind.wrong / 20000 - 2 / 3) < 0.02);
});

test("novel contexts make a step at half time", async () => {
  const { curve } = await simulate("--novel", "1", "--runs", "3");
  assert.ok(curve[52] - curve[49] > 1 + 5 * (curve[49] - curve[46]));
});

test("contexts that never repeat are learnt from what they share", async () => {
  const { wrong } = await simulate("--unique");
  assert.ok(wrong < 200, String(wrong));
  const balls = async (...flags) => (await simulate("--learner", "cmabfas", ...flags)).regret;
  assert.ok((await balls("--unique")) > 1.1 * (await balls()));
});

test("drift is followed within 30 visits, and 50 back", async () => {
  const { drift } = await portreeveJson(
    command({ steps: 60000, flags: ["--drift", "--runs", "5"] }),
  );
  assert.ok(drift.hostile > 1 && drift.hostile <= 30, String(drift.hostile));
  assert.ok(drift.back > 1 && drift.back <= 50, String(drift.back));
});

test("drift that is never followed gets no figure", async () => {
  const { drift } = await portreeveJson(command({ steps: 30, flags: ["--drift"] }));
  assert.deepEqual(drift, { hostile: null, back: null });
});

test("classes that share a context count towards the floor, not the regret", async () => {
  const visits = HEADER + "person\tGET\t/\tx\n".repeat(3) + "scanner\tGET\t/\tx\n";
  const { floor, regret } = await portreeveJson(command({ visits, flags: ["--full-feedback"] }));
  assert.ok(Math.abs(floor - (20000 * (0.85 - 0.2)) / 4) < 1e-3);
  assert.ok(regret < 100, String(regret));
});

test("the order of rows and the place of the class column change nothing", async () => {
  const rewards = REWARDS.replace(/^(\w+),(.*)$/gm, "$2,$1");
  const visits = HEADER + VISITS.trim().split("\n").slice(1).reverse().join("\n");
  assert.deepEqual(
    (await portreeveJson(command({ visits, rewards }))).curve,
    (await simulate()).curve,
  );
});

test("the summary is readable", async () => {
  assert.match((await portreeve(command())).stdout, /^Regret +\d+\.\d .*\nWrong choices +\d+ /m);
});

for (const [name, input, message] of [
  ["an unknown learner", { flags: ["--learner", "best"] }, /choose default, cmabfas or clusters/],
  ["too large a training set", { flags: ["--novel", "61"] }, /train on at most 60/],
  ["drift among novel contexts", { flags: ["--novel", "9", "--drift"] }, /drop one/],
  ["drift with nobody wanted", { visits: HEADER + KINDS[1](1), flags: ["--drift"] }, /drift needs/],
  ["a corpus without visits", { visits: HEADER }, /only a header/],
  ["a corpus without a header", { visits: KINDS[0](1) }, /visits\.tsv:1: no column "class"/],
  ["a class without rewards", { visits: `${HEADER}x\x1b\tGET\t/\ta\n` }, /:2: class "x\\x1b"/i],
  [
    "a visit with a field too many",
    { visits: `${HEADER}robot\tGET\t/\ta\tb\n` },
    /:2: more fields/,
  ],
  ["swapped files", { visits: REWARDS, rewards: VISITS }, /rewards\.csv:2: .*reward/],
  ["a reward above 1", { rewards: `${REWARDS}tool,1.5,0,0\n` }, /rewards\.csv:5: /],
  ["a missing reward", { rewards: `${REWARDS}tool,1,0\n` }, /:5: 2 rewards for 3 actions/],
  ["a class listed twice", { rewards: `${REWARDS}robot,1,0,0\n` }, /:5: .*twice/],
  ["pass in second place", { rewards: "class,block,pass\n" }, /must be the first action/],
  ["17 actions", { rewards: `class${",a".repeat(17)}\n` }, /2 to 16/],
]) {
  test(`${name} is refused in one line`, async () => {
    const { status, stdout, stderr } = await portreeve(command(input));
    assert.equal(status, 1);
    assert.equal(stdout, "");
    assert.match(stderr, /^.*\n$/);
    assert.match(stderr, message);
  });
}
