// Gives a real program a source address of its own, and sees what it asks for and is told.
//
// Browsers use it as a SOCKS proxy and tools as an HTTP proxy, so every client names the same host
// and sends the headers that it would send directly. It leads nowhere but to the routed ports.
import { connect, createServer } from "node:net";
import { listen } from "../../tests/support/network.js";

/** The response header by which the arena tells the site's answers from a defence's. */
export const SITE_MARK = "Server-Timing";

const SOCKS_VERSION = 5;
const SOCKS_NO_LOGIN = Buffer.from([SOCKS_VERSION, 0]);
const SOCKS_CONNECTED = Buffer.from([SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const REQUEST_LINE =
  /^(GET|HEAD|POST|PUT|DELETE|OPTIONS) (?:http:\/\/[^/]+)?(\S+) HTTP\/1\.[01]\r\n/;

/** The request that a chunk opens, if any, with its bytes as they would be without a proxy. */
function readRequest(chunk) {
  const text = chunk.toString("latin1");
  const [, method, url] = REQUEST_LINE.exec(text) ?? [];
  if (!method) {
    return undefined;
  }
  const direct = text
    .replace(/^(\w+) http:\/\/[^/]+/, "$1 ")
    .replace(/\r\nProxy-Connection:.*/i, "");
  return {
    host: /\r\nHost: ([^:\r]+)/i.exec(text)?.[1],
    bytes: Buffer.from(direct, "latin1"),
    exchange: { method, url, navigation: /\r\nAccept: text\/html/i.test(text), asked: Date.now() },
  };
}

function noteAnswer(exchange, chunk) {
  const head = chunk.toString("latin1", 0, 2048);
  exchange.status = Number(head.slice(9, 12));
  exchange.answered = Date.now();
  exchange.fromSite = head.includes(`\r\n${SITE_MARK}:`);
  // A proxy's 502 or 504 says that the arena's site fell behind, not that anything was refused.
  exchange.refused = !exchange.fromSite && exchange.status < 500;
  exchange.toldToRetry = exchange.status === 429 && /\r\nRetry-After:/i.test(head);
  exchange.decision = /\r\nPortreeve-Policy: (.*)/i.exec(head)?.[1];
}

/** Carries one connection of a client. No client here pipelines, so a chunk is at most one request. */
function carry(near, gateway) {
  let far;
  let exchange;
  const open = (port, address) => {
    far?.removeAllListeners("close").destroy();
    far = connect({ host: "127.0.0.1", port, localAddress: address, noDelay: true });
    far.leg = `${address} ${port}`;
    far.on("error", () => {}).on("close", () => near.end());
    far.on("data", (chunk) => {
      if (!exchange.status) {
        noteAnswer(exchange, chunk);
      }
      near.write(chunk);
    });
  };
  const forward = (chunk) => {
    const request = readRequest(chunk);
    if (!request) {
      return far ? far.write(chunk) : near.destroy();
    }
    const port = gateway.route?.ports[request.host];
    if (!port) {
      return near.destroy();
    }
    exchange = request.exchange;
    const address = gateway.route.admit(exchange, request.host);
    if (far?.leg !== `${address} ${port}`) {
      open(port, address);
    }
    return far.write(request.bytes);
  };
  near.on("error", () => {}).on("close", () => far?.destroy());
  near.once("data", (first) => {
    if (first[0] !== SOCKS_VERSION) {
      near.on("data", forward);
      forward(first);
      return;
    }
    near.write(SOCKS_NO_LOGIN);
    near.once("data", () => near.on("data", forward).write(SOCKS_CONNECTED));
  });
}

/**
 * A route is `{ ports, admit }`: `ports` maps host names to ports of 127.0.0.1, and
 * `admit(exchange, host)` gives the source address for each request. An exchange is
 * `{ method, url, navigation, asked }`, and gains `status`, `answered`, `fromSite` and `refused`.
 * Without a route, the gateway is a dead end.
 */
export async function startGateway(route) {
  const sockets = new Set();
  const gateway = {
    route,
    reroute(next) {
      gateway.route = next;
      sockets.forEach((socket) => socket.destroy());
    },
    stop() {
      server.close();
      gateway.reroute(undefined);
    },
  };
  const server = createServer({ noDelay: true }, (near) => {
    sockets.add(near.on("close", () => sockets.delete(near)));
    carry(near, gateway);
  }).unref();
  gateway.port = await listen(server);
  gateway.url = `http://127.0.0.1:${gateway.port}`;
  return gateway;
}
