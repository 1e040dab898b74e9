// The arena's counting, on which every figure in docs/benchmarks.md rests.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawAddress } from "../../bench/arena/addresses.js";
import { Ledger } from "../../bench/arena/ledger.js";

function steadyAbuse(rate, seconds) {
  const ledger = new Ledger();
  for (let index = 0; index < rate * seconds; index++) {
    ledger.attempt(drawAddress(), "GET", "/", (index * 1000) / rate);
  }
  return ledger;
}

function received(address, method, url, time) {
  return { headers: { "x-forwarded-for": address }, method, url, time };
}

test("counting starts after 20 s or 500 requests, whichever is later", () => {
  assert.equal(steadyAbuse(100, 30).countedFrom(), 20_000);
  assert.equal(steadyAbuse(5, 120).countedFrom(), 99_801);
  assert.equal(steadyAbuse(5, 60).countedFrom(), Infinity);
});

test("a request counts by when it was sent, however late it arrives", () => {
  const ledger = new Ledger();
  const address = drawAddress();
  ledger.attempt(address, "GET", "/early", 900);
  ledger.attempt(address, "GET", "/refused", 1100);
  ledger.attempt(address, "POST", "/late", 1900);
  const log = [
    received(address, "GET", "/early", 1050),
    received("127.0.0.1", "GET", "/refused", 1200),
    received(address, "POST", "/late", 2500),
  ];
  const count = (writesOnly) => ledger.count(log, { from: 1000, to: 2000, writesOnly });
  assert.deepEqual(count(false), { seconds: 1, sent: 2, reached: 1, reachedPerSecond: 1 });
  assert.equal(count(true).sent, 1);
});

test("what reaches the site twice counts twice", () => {
  const ledger = new Ledger();
  const address = drawAddress();
  ledger.attempt(address, "GET", "/", 10);
  const log = [20, 30].map((time) => received(address, "GET", "/", time));
  assert.equal(ledger.count(log, { from: 0, to: 1000 }).reached, 2);
});

test("no address is drawn twice", () => {
  assert.equal(new Set(Array.from({ length: 200_000 }, drawAddress)).size, 200_000);
});
