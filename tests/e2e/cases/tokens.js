// The check cannot be forged, borrowed or turned against a visitor.
import assert from "node:assert/strict";
import { before, it } from "node:test";
import { libraryHeaders, navigationHeaders } from "../../support/headers.js";
import {
  assertRefusal,
  challengeOf,
  clearanceOf,
  getBlocked,
  newBrowserClient,
  passCheck,
  repeat,
  solve,
  submit,
  withHeaders,
  zeroBits,
} from "../../support/scene.js";
import { sleep, until } from "../../support/wait.js";
import { PROXY } from "./stage.js";

const WAIT_MS = 5500;

const HOSTILE_RETURNS = [
  "javascript:alert(1)",
  "//elsewhere.test/",
  "/\\elsewhere.test/",
  "\\/elsewhere.test/",
  "/\t/elsewhere.test/",
  " //elsewhere.test/",
  "http://elsewhere.test/",
  "@elsewhere.test/",
  ".elsewhere.test/",
  "/a\r\nSet-Cookie: stolen=1",
  "/a\nSet-Cookie: stolen=1",
  "/a\0b",
  "",
];

/** `text` with one character changed in more than its lowest bits, which base64 may not use. */
function changeAt(text, at) {
  const other = /[0-7]/.test(text[at]) ? "f" : "1";
  return text.slice(0, at) + other + text.slice(at + 1);
}

export function tokenCases(stage) {
  let scene;

  async function newSuspect(client = newBrowserClient()) {
    const refusal = await stage.suspect(client);
    return { client, refusal, ...challengeOf(refusal) };
  }

  const wait = ({ client, token }, to) =>
    scene.get(`/.portreeve/wait?token=${token}&to=${to}`, client);

  before(() => (scene = stage.scene));

  it("gives a clearance that scripts cannot read for a right answer, and none for too little work", async () => {
    const { client, refusal, token, bits } = await newSuspect();
    assertRefusal(refusal);
    let weak = solve({ token, bits: bits - 4 });
    while (zeroBits(token, weak) >= bits) {
      weak++;
    }
    for (const nonce of [weak, "", "-1", "x", "9".repeat(400)]) {
      const answer = await submit(scene.url, client, token, nonce);
      assertRefusal(answer);
      assert.equal(clearanceOf(answer), undefined);
    }
    const answer = await submit(scene.url, client, token, solve({ token, bits }));
    assert.match(answer.headers["set-cookie"][0], /HttpOnly/);
    assert.match(answer.headers["cache-control"], /no-store/);
    const cleared = withHeaders(client, { Cookie: clearanceOf(answer) });
    assert.equal((await scene.get("/articles/1", cleared)).status, 200);
  });

  it("fails when any character of the challenge is changed, though the work or the wait is done", async () => {
    const suspect = await newSuspect();
    const { client, token, bits } = suspect;
    await sleep(WAIT_MS);
    await repeat(token.length, async (at) => {
      const forged = changeAt(token, at);
      assert.equal(clearanceOf(await wait({ client, token: forged }, "/")), undefined, forged);
      if (at % 8 === 0) {
        const answer = await submit(scene.url, client, forged, solve({ token: forged, bits }));
        assert.equal(clearanceOf(answer), undefined, forged);
      }
    });
    assert.ok(clearanceOf(await wait(suspect, "/")));
  });

  it("gives nothing to one who does not wait", async () => {
    const suspect = await newSuspect();
    const answer = await wait(suspect, "/");
    const waited = Date.parse(answer.headers.date) - Date.parse(suspect.refusal.headers.date);
    assert.ok(!clearanceOf(answer) || waited >= 4000);
  });

  it("takes no clearance with a character changed", async () => {
    const { client, refusal } = await newSuspect();
    const clearance = await passCheck(scene.url, client, refusal);
    const other = await newSuspect();
    const ask = (Cookie) => scene.get("/articles/1", withHeaders(other.client, { Cookie }));
    for (let at = "portreeve=".length; at < clearance.length; at++) {
      assertRefusal(await ask(changeAt(clearance, at)));
    }
    assert.equal((await ask(clearance)).status, 200);
  });

  it("keeps a clearance good across a move between IPv4 and IPv6", async () => {
    const at = (address) => ({
      from: PROXY,
      headers: { ...navigationHeaders(), "X-Forwarded-For": address },
    });
    const [home, mobile] = await Promise.all(
      ["192.0.2.9", "2001:db8:9::9"].map((each) => newSuspect(at(each))),
    );
    const Cookie = await passCheck(scene.url, home.client, home.refusal);
    assertRefusal(await scene.get("/articles/1", mobile.client));
    assert.equal(
      (await scene.get("/articles/1", withHeaders(mobile.client, { Cookie }))).status,
      200,
    );
  });

  it("returns a visitor to the page they asked for, and never to another site or a script", async () => {
    const suspect = await newSuspect();
    await sleep(WAIT_MS);
    const back = (await wait(suspect, "/articles/1?a=b%26c&d")).headers.location;
    assert.equal(new URL(back, scene.url).href, `${scene.url}/articles/1?a=b%26c&d`);
    const sendable = HOSTILE_RETURNS.filter((to) => /^[!-~]*$/.test(to));
    const escaped = HOSTILE_RETURNS.flatMap((to) => [encodeURI(to), encodeURIComponent(to)]);
    for (const to of [...sendable, ...escaped]) {
      const { status, headers } = await wait(suspect, to);
      assert.equal(status, 303);
      assert.equal(new URL(headers.location, scene.url).origin, scene.url, JSON.stringify(to));
      assert.doesNotMatch(String(headers["set-cookie"]), /stolen/);
    }
  });

  it("keeps what a visitor sent out of its page's markup", async () => {
    const { client } = await newSuspect();
    const hostile = withHeaders(client, { Referer: `${scene.url}/"><i>z</i>` });
    let tries = 0;
    const refusal = await until("a check page", async () => {
      const answer = await scene.get(`/a"><i>${tries++}</i>?b='"><i>y</i>`, hostile);
      return answer.status === 403 && answer;
    });
    assert.doesNotMatch(refusal.text, /<i>/);
  });

  it("is never shown to fetch(), a WebSocket, an event stream or a tool", async () => {
    const { client } = await newSuspect();
    const background = { "Upgrade-Insecure-Requests": undefined, Accept: "*/*" };
    const socket = {
      ...background,
      Accept: undefined,
      Connection: "Upgrade",
      Upgrade: "websocket",
    };
    const tool = { from: client.from, headers: libraryHeaders() };
    await getBlocked(scene.url, tool);
    const kinds = [background, socket, { ...background, Accept: "text/event-stream" }];
    for (const asker of [tool, ...kinds.map((kind) => withHeaders(client, kind))]) {
      const { headers } = await scene.get("/api/berths", asker);
      assert.doesNotMatch(headers["content-type"] ?? "", /html/);
    }
  });
}
