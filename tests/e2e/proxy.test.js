// `portreeve serve` as a reverse proxy: what goes in comes out, and only true claims are added.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { makeCertificate } from "../support/certificate.js";
import { request } from "../support/client.js";
import { temporaryFile, temporaryFolder } from "../support/files.js";
import { freePort, listen, newAddress } from "../support/network.js";
import { reply, startOrigin } from "../support/origin.js";
import { projectFolder, startServe } from "../support/portreeve.js";
import { serveDuring } from "../support/serve.js";
import { until } from "../support/wait.js";

const large = randomBytes(48 << 20);

/** Sends raw bytes, and gives everything that comes back until the server closes. */
async function exchange(port, text) {
  const socket = connect(port, "127.0.0.1");
  socket.write(text);
  return Buffer.concat(await socket.toArray()).toString();
}

describe("a proxied site", { timeout: 60_000 }, () => {
  const TRUSTED = "127.254.0.1";
  const streams = [];
  let origin, server;
  const routes = {
    "/large": (_, response) => reply(response, 200, "application/octet-stream", large),
    "/events": (_, response) => {
      response.useChunkedEncodingByDefault = false;
      response.writeHead(200, { "Content-Type": "text/event-stream" }).flushHeaders();
      streams.push(response);
    },
    "/headers": (_, response) =>
      reply(response, 302, "text/plain", "", {
        Location: "http://elsewhere.example/x",
        Server: "Origin/1",
        "Set-Cookie": [`a=${"1".repeat(20_000)}`, "b=2"],
      }),
  };
  const ok = (_, response) => reply(response, 200, "text/plain", "ok");

  /** What the origin saw of one request. */
  async function forwarded(path, options) {
    const { status } = await request(server.url + path, { from: newAddress(), ...options });
    assert.equal(status, 200);
    return origin.requests.at(-1);
  }

  before(async () => {
    origin = await startOrigin((incoming, response) =>
      (routes[incoming.url] ?? ok)(incoming, response),
    );
    const args = ["--trust-proxy", TRUSTED, "--workers", "1"];
    server = await startServe({ upstream: origin.url, args });
  });
  after(() => server.stop().then(origin.stop));

  test("gets the method, target, Host and headers unchanged", async () => {
    const path = "/a%2Fb//c/../.d;e?x=%20&y=%2B+";
    const headers = { Host: "Wiki.Example:8443", api_key: "k", Cookie: "c=".padEnd(12_000, "c") };
    const seen = await forwarded(path, { method: "PROPFIND", headers });
    assert.deepEqual(
      [seen.method, seen.url, seen.headers.host, seen.headers.api_key, seen.headers.cookie],
      ["PROPFIND", path, headers.Host, "k", headers.Cookie],
    );
  });

  test("gets a Host from a client that sent none", async () => {
    assert.match(await exchange(server.port, "GET / HTTP/1.0\r\n\r\n"), /^HTTP\/1.1 200/);
    assert.equal(origin.requests.at(-1).headers.host, `127.0.0.1:${server.port}`);
  });

  const claims = {
    Host: "wiki.example",
    "X-Forwarded-For": "203.0.113.9, 198.51.100.7",
    "X-Real-IP": "203.0.113.9",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "front.example",
    "X-Forwarded-Port": "443",
    "X_Forwarded-For": "203.0.113.9",
    X_Forwarded_Proto: "https",
    Forwarded: "for=203.0.113.9",
  };

  test("hears none of an untrusted peer's claims", async () => {
    const from = newAddress();
    assert.deepEqual((await forwarded("/", { headers: claims, from })).headers, {
      host: "wiki.example",
      "x-forwarded-for": from,
      "x-real-ip": from,
      "x-forwarded-proto": "http",
      "x-forwarded-host": "wiki.example",
    });
  });

  test("hears a trusted peer's claims, but not those that it passed on", async () => {
    assert.deepEqual((await forwarded("/", { headers: claims, from: TRUSTED })).headers, {
      host: "wiki.example",
      "x-forwarded-for": "198.51.100.7",
      "x-real-ip": "198.51.100.7",
      "x-forwarded-proto": "https",
      "x-forwarded-host": "front.example",
      "x-forwarded-port": "443",
    });
  });

  test("has its status and large headers passed back unchanged", async () => {
    const { status, headers } = await request(`${server.url}/headers`, { maxHeaderSize: 65_536 });
    assert.deepEqual(
      [status, headers.location, headers.server, headers["set-cookie"].map((each) => each.length)],
      [302, "http://elsewhere.example/x", "Origin/1", [20_002, 3]],
    );
  });

  test("takes and gives large bodies", async () => {
    for (const headers of [{}, { "Transfer-Encoding": "chunked" }]) {
      const seen = await forwarded("/upload", { method: "PUT", body: large, headers });
      assert.ok(seen.body.equals(large));
    }
    assert.ok((await request(`${server.url}/large`)).body.equals(large));
  });

  test("has each event of a stream delivered before the next is written", async () => {
    const [response] = await once(get(`${server.url}/events`, { agent: false }), "response");
    for (const event of ["data: 1\n\n", "data: 2\n\n"]) {
      streams[0].write(event);
      assert.equal(String((await once(response, "data"))[0]), event);
    }
    streams[0].end();
  });

  test("can switch to a WebSocket", async () => {
    origin.server.once("upgrade", (incoming, socket) => {
      socket.write(`HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n`);
      socket.on("data", (bytes) => socket.end(`${incoming.headers.upgrade} ${bytes}`));
    });
    const headers = { Connection: "Upgrade", Upgrade: "websocket" };
    const [, socket] = await once(get(`${server.url}/socket`, { headers }), "upgrade");
    socket.write("ping");
    assert.equal(String(Buffer.concat(await socket.toArray())), "websocket ping");
  });

  test("is not asked to switch to HTTP/2, which would hide requests from the filter", async () => {
    const seen = await forwarded("/", { headers: { Connection: "Upgrade", Upgrade: "h2c" } });
    assert.equal(seen.headers.upgrade, undefined);
  });

  test("has its connections reused", async () => {
    let connections = 0;
    origin.server.on("connection", () => connections++);
    for (let i = 0; i < 10; i++) {
      await forwarded("/");
    }
    assert.ok(connections <= 1, `${connections} connections`);
  });
});

test("an https upstream is verified unless the operator says otherwise", async (t) => {
  const { certificate, pem } = await makeCertificate("localhost");
  const origin = createTlsServer(pem, (_, response) => response.end("ok")).unref();
  const upstream = `https://localhost:${await listen(origin)}`;
  const trusting = `upstream_ca = "${certificate}"`;
  const cases = [
    ["", 502],
    [trusting, 200],
    [`${trusting} upstream_host = other.example`, 502],
    ["upstream_verify = false", 200],
  ];
  for (const [config, status] of cases) {
    const server = await serveDuring(t, { upstream, config });
    assert.equal((await request(server.url)).status, status, config);
  }
});

test("a certificate turns on TLS and HTTP/2, and plain HTTP can lead there", async (t) => {
  const { certificate, key, pem } = await makeCertificate("localhost");
  const [origin, plain] = [await startOrigin(), await freePort()];
  const { port } = await serveDuring(t, {
    upstream: origin.url,
    args: ["--tls-certificate", certificate, "--tls-key", key],
    config: `redirect_listen = 127.0.0.1:${plain}`,
  });
  const session = connectHttp2(`https://localhost:${port}`, { ca: pem.cert, host: "127.0.0.1" });
  const [headers] = await once(session.request({ ":path": "/" }).resume(), "response");
  session.destroy();
  assert.equal(headers[":status"], 200);
  assert.equal(origin.requests[0].headers["x-forwarded-proto"], "https");
  assert.equal(origin.requests[0].headers.host, `localhost:${port}`);
  const redirect = await request(`http://127.0.0.1:${plain}/a?b`);
  assert.equal(redirect.headers.location, `https://127.0.0.1:${port}/a?b`);
});

test("a client's address can come from a CDN's header, with its ranges in a file", async (t) => {
  const origin = await startOrigin();
  const ranges = temporaryFile("cdn.txt", "# edges\r\n127.9.0.0/16\r\n");
  const config = `trust_proxy_files = "${ranges}"\nclient_address_header = CF-Connecting-IP`;
  const server = await serveDuring(t, { upstream: origin.url, config });
  for (const from of ["127.9.1.1", "127.8.1.1"]) {
    await request(server.url, { from, headers: { "CF-Connecting-IP": "2001:db8::1" } });
  }
  const seen = origin.requests.map(({ headers }) => headers["x-forwarded-for"]);
  assert.deepEqual(seen, ["2001:db8::1", "127.8.1.1"]);
});

test("a client's address can come from the PROXY protocol", async (t) => {
  const origin = await startOrigin();
  const config = "proxy_protocol = true\ntrust_proxy = 127.0.0.1";
  const { port } = await serveDuring(t, { upstream: origin.url, config });
  const preamble = "PROXY TCP4 198.51.100.7 192.0.2.1 5555 80\r\n";
  await exchange(port, `${preamble}GET / HTTP/1.0\r\nX-Forwarded-Proto: https\r\n\r\n`);
  const { headers } = origin.requests[0];
  assert.equal(headers["x-forwarded-for"], "198.51.100.7");
  assert.equal(headers["x-forwarded-proto"], "http");
});

test("each site can have an upstream or a root of its own", async (t) => {
  const socket = join(temporaryFolder(), 'a "$b;.sock');
  const origin = createServer((incoming, response) => response.end(incoming.headers.host)).unref();
  await once(origin.listen({ path: socket, writableAll: true }), "listening");
  const config = `
    site a.example { upstream = 'unix:${socket}'  aliases = "*.a.example" }
    site b.example { root = "${temporaryFolder({ "index.html": "files" })}" }`;
  const server = await serveDuring(t, { config });
  const visit = (Host) => request(server.url, { headers: { Host } });
  assert.equal((await visit("www.a.example:81")).text, "www.a.example:81");
  assert.equal((await visit("b.example")).text, "files");
  assert.equal((await visit("c.example")).status, 421);
  const twoHosts = "GET http://a.example/ HTTP/1.0\r\nHost: b.example\r\n\r\n";
  assert.match(await exchange(server.port, twoHosts), /\r\n\r\na\.example$/);
});

test("the operator's nginx config is included in each block", async (t) => {
  const origin = await startOrigin();
  const folder = temporaryFolder({
    "main[1].conf": "env EXAMPLE;",
    "http.conf": "map $portreeve_policy $shown { default policy-$portreeve_policy; }",
    "server.conf": "location /own { proxy_set_header A server; proxy_pass $site_upstream; }",
    "location.conf": "proxy_set_header A $shown;",
  });
  const config = `include_main = "${folder}/main[1].conf"  include_http = "${folder}/ht*.conf"
    include_server = "${folder}/server.conf"  include_location = "${folder}/location.conf"`;
  const server = await serveDuring(t, { upstream: origin.url, config });
  await request(`${server.url}/`);
  await request(`${server.url}/own`);
  assert.equal(origin.requests[0].headers.a, "policy-pass");
  assert.equal(origin.requests[0].headers["x-forwarded-for"], "127.0.0.1");
  assert.equal(origin.requests[1].headers.a, "server");
});

test("the manual's recipe sends a policy's visits through ModSecurity", async (t) => {
  const manual = readFileSync(join(projectFolder, "docs/configuration.md"), "utf8");
  const [, config, recipe] = /```\n(policy waf.*?)```\s*```nginx\n(.*?)```/s.exec(manual);
  const rule = 'SecRuleEngine On\nSecRule ARGS "@contains hush" "id:1,phase:1,deny,status:406"\n';
  // A calm site passes every visit, so that policy stands in for the learner's choice.
  const files = recipe
    .replace("= waf", "= pass")
    .replace(/(?<=rules_file )\S+(?=;)/, temporaryFile("rules.conf", rule))
    .matchAll(/^# (\S+)\n([^#]*)/gm);
  const folder = temporaryFolder({
    "portreeve.conf": config,
    ...Object.fromEntries([...files].map(([, name, text]) => [name, text])),
  });
  const origin = await startOrigin();
  const args = ["--config", join(folder, "portreeve.conf")];
  const server = await serveDuring(t, { upstream: origin.url, args });
  assert.equal((await request(`${server.url}/a?b=hush`)).status, 406);
  await request(`${server.url}/a%2Fb?c=d`, { method: "POST", body: "e=f" });
  const seen = origin.requests.map(({ url, body }) => [url, String(body)]);
  assert.deepEqual(seen, [["/a%2Fb?c=d", "e=f"]]);
  assert.doesNotMatch((await server.stop()).stderr, /hush|127\.0\.0\.1/);
});

test("a body above largest_body is refused", async (t) => {
  const origin = await startOrigin();
  const server = await serveDuring(t, { upstream: origin.url, config: "largest_body = 1k" });
  const send = (size) => request(server.url, { method: "PUT", body: "x".repeat(size) });
  assert.deepEqual([(await send(1024)).status, (await send(1025)).status], [200, 413]);
});

test("under a small largest_body, a slow sender does not hold the upstream", async (t) => {
  const origin = await startOrigin();
  const begun = [];
  origin.server.on("request", ({ url }) => begun.push(url));
  const server = await serveDuring(t, { upstream: origin.url, config: "largest_body = 1m" });
  const slow = connect(new URL(server.url).port, "127.0.0.1");
  await new Promise((sent) =>
    slow.write("PUT /slow HTTP/1.0\r\nHost: a\r\nContent-Length: 200000\r\n\r\nx", sent),
  );
  await request(`${server.url}/first`);
  await request(`${server.url}/second`);
  slow.write("x".repeat(199_999));
  await slow.toArray();
  assert.deepEqual(begun, ["/first", "/second", "/slow"]);
  assert.equal(origin.requests[2].body.length, 200_000);
});

test("an upstream that is down is reported with no word of the visitor", async (t) => {
  const port = await freePort();
  const server = await serveDuring(t, { upstream: `http://localhost:${port}` });
  const from = newAddress();
  const headers = { Referer: "http://a.example/?hush" };
  assert.equal((await request(`${server.url}/?key=hush`, { from, headers })).status, 502);
  await until("the report", () => server.stderr.includes("Connection refused"));
  assert.ok(!server.stderr.includes("hush") && !server.stderr.includes(from), server.stderr);
  await listen(createServer((_, response) => response.end()).unref(), port);
  assert.equal((await request(server.url)).status, 200);
});
