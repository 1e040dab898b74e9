// What an operator can lay down: paths, networks, and a policy of their own.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { temporaryFile, temporaryFolder } from "../support/files.js";
import { curlHeaders, libraryHeaders } from "../support/headers.js";
import { newAddress } from "../support/network.js";
import {
  admitted,
  assertRefusal,
  getBlocked,
  inScene,
  newBrowserClient,
  readPage,
  scan,
  startScene,
} from "../support/scene.js";
import { until } from "../support/wait.js";

const CONFIG = `
  allow = {"127.254.1.0/24"}
  deny = {"127.254.0.0/16"}`;

const tool = (from = newAddress()) => ({ from, headers: curlHeaders() });

describe("an operator's rules", { concurrency: true }, () => {
  let scene;

  before(async () => {
    scene = await startScene({ config: CONFIG });
  });
  after(() => scene.stop());

  it("a denied network is refused with no check to pass, and a narrower allowed one never is", async () => {
    for (const client of [tool("127.254.2.2"), { ...newBrowserClient(), from: "127.254.2.3" }]) {
      const refusal = await scene.get("/articles/1", client);
      assertRefusal(refusal);
      assert.equal(refusal.status, 403);
      assert.doesNotMatch(refusal.text, /data-token="[^"]/);
    }
    assert.equal(admitted(await scan(scene.url, 100, () => tool("127.254.1.2"))), 100);
  });

  it("allow lifts a block at once, and deny replaces it", async () => {
    const client = tool();
    const answers = (status) =>
      until(
        `status ${status}`,
        async () => (await scene.get("/articles/1", client)).status === status,
      );
    await getBlocked(scene.url, client);
    await scene.server.command("allow", client.from);
    await answers(200);
    await scene.server.command("deny", client.from);
    await answers(403);
  });
});

const MODULES = "/usr/lib/nginx/modules";
const INJECTION = `/articles/1?id=${encodeURIComponent("1' OR '1'='1")}`;

/** Sends visits under the policy `waf`, and only those, through ModSecurity. */
function firewallConfig(upstream) {
  const folder = temporaryFolder({
    main: `load_module ${MODULES}/ndk_http_module.so;
      load_module ${MODULES}/ngx_http_modsecurity_module.so;`,
    location: `if ($portreeve_policy = waf) { rewrite ^ /.waf last; }
      add_header Decision $portreeve_policy always;`,
    server: `location = /.waf {
        internal;
        modsecurity on;
        modsecurity_rules 'SecRuleEngine On
          SecRule ARGS "@detectSQLi" "id:1,phase:2,deny,status:406,nolog"';
        add_header Decision $portreeve_policy always;
        proxy_pass ${upstream}$request_uri;
      }`,
  });
  const includes = ["main", "location", "server"].map(
    (each) => `include_${each} = {"${folder}/${each}"}`,
  );
  return `${includes.join("\n")}\npolicy waf { friction = 0.01  stops = 0.99  cost = 0.01 }`;
}

describe("an operator's policies", { concurrency: true }, () => {
  it("observing restricts nobody, and names the policy that it would have applied", () => {
    const location = temporaryFile("location", "add_header Decision $portreeve_id always;");
    return inScene(
      { args: ["--observe"], config: `include_location = {"${location}"}` },
      async (scene) => {
        const client = tool();
        const responses = await scan(scene.url, 100, () => client);
        assert.equal(admitted(responses), 100);
        const explained = await scene.server.command("explain", responses.at(-1).headers.decision);
        assert.match(JSON.stringify(explained), /"block"/);
      },
    );
  });

  it("ModSecurity runs on the visits that the learner sends to it, and on no others", () =>
    inScene({ config: firewallConfig }, async (scene) => {
      const attacks = [];
      const attack = async (index) => {
        const client = { from: newAddress(), headers: libraryHeaders() };
        attacks.push(await scene.get(INJECTION.replace("1", index), client));
        return attacks.at(-1);
      };
      const reads = [];
      const read = async (index) => {
        reads.push(await readPage(scene.url, `/articles/${index % 20}`, newBrowserClient()));
        return reads.at(-1);
      };
      scene.swarm(attack, { rate: 50 });
      scene.swarm(read, { rate: 10 });
      const inspected = (responses) =>
        responses.slice(-100).filter(({ headers }) => headers.decision === "waf").length;
      const learnt = () => reads.length >= 150 && inspected(attacks) >= 90 && inspected(reads) <= 5;
      await until("the learner", learnt, { timeout: 60_000 }).catch(() =>
        assert.fail(
          `of 100 each, ${inspected(attacks)} attacks and ${inspected(reads)} readers were inspected`,
        ),
      );
      for (const { status, headers } of attacks.filter(({ policy }) => !policy)) {
        assert.equal(status, headers.decision === "waf" ? 406 : 200);
      }
    }));
});
