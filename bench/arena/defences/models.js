// Models of the default rules of Anubis and CrowdSec. They are not those products.
import { createHmac, randomBytes } from "node:crypto";
import { Agent, createServer, request as httpRequest } from "node:http";
import { posix } from "node:path";
import { listen } from "../../../tests/support/network.js";
import { reply } from "../../../tests/support/origin.js";
import { clientAddress } from "../ledger.js";
import { startProxy } from "./nginx.js";

/** `decide(request, response, address, pass)` answers, or calls `pass(onStatus)` to let the site. */
async function startModel(origin, decide) {
  const agent = new Agent({ keepAlive: true });
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const address = clientAddress(request);
    decide(request, response, address, (onStatus) => {
      const { method, url: path, headers } = request;
      const onward = httpRequest(origin.url, { method, path, headers, agent });
      request.pipe(onward).on("error", () => response.destroy());
      onward.on("response", (answer) => {
        onStatus?.(answer.statusCode);
        answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders));
      });
    });
  });
  // As the real ones do, it stands behind a web server, which takes the swarm's connections.
  const nginx = await startProxy({ port: await listen(server) });
  return {
    port: nginx.port,
    async stop() {
      await nginx.stop();
      server.close();
      server.closeAllConnections();
      agent.destroy();
    },
  };
}

const ANUBIS_OWN = "/.anubis/";
const ANUBIS_OPEN = /^\/(\.well-known\/|favicon\.|robots\.txt$|sitemap\.xml$)/;
// The real proof of work is about 256 hashes, which stop nobody; the model asks for no result.
const ANUBIS_PAGE = `<!doctype html><main data-token="${"0".repeat(64)}" data-bits="8">Checking your browser</main>
  <script>fetch("${ANUBIS_OWN}solve").then(() => location.reload())</script>`;

/** Whoever claims to be a browser must run a script once for each address. */
export async function startAnubisModel(origin) {
  const secret = randomBytes(32);
  const model = await startModel(origin, (request, response, address, pass) => {
    const { "user-agent": name = "", cookie = "" } = request.headers;
    const clearance = `anubis=${createHmac("sha256", secret).update(address).digest("hex")}`;
    if (request.url.startsWith(`${ANUBIS_OWN}solve`)) {
      response.writeHead(204, { "Set-Cookie": `${clearance}; Path=/; Max-Age=604800` }).end();
    } else if (name.includes("HeadlessChrome")) {
      reply(response, 403, "text/plain", "Denied");
    } else if (
      ANUBIS_OPEN.test(request.url) ||
      !/Mozilla|Opera/.test(name) ||
      cookie.includes(clearance)
    ) {
      pass();
    } else {
      reply(response, 200, "text/html", ANUBIS_PAGE, { "Cache-Control": "no-store" });
    }
  });
  return { ...model, own: ANUBIS_OWN };
}

const STATIC_FILE = /\.(css|js|map|png|jpe?g|gif|svg|ico|webp|woff2?|[ot]tf|mp[34])$/i;

/** `event` gives the value that must be new to the bucket, true if any will do, or else false. */
const CROWDSEC_SCENARIOS = [
  {
    capacity: 10,
    leakSeconds: 10,
    event: ({ path, status }) =>
      [400, 403, 404].includes(status) && !STATIC_FILE.test(path) && path,
  },
  {
    capacity: 40,
    leakSeconds: 0.5,
    event: ({ path }) => !STATIC_FILE.test(path) && posix.basename(path),
  },
  {
    capacity: 5,
    leakSeconds: 10,
    event: ({ method, status }) => method === "POST" && [401, 403].includes(status),
  },
];

/** Pours one event into a leaky bucket, and tells whether it overflows. */
function pour(buckets, key, { capacity, leakSeconds }, event) {
  const now = Date.now();
  const bucket = buckets.get(key) ?? { level: 0, time: now, seen: new Set() };
  buckets.set(key, bucket);
  if (event !== true && bucket.seen.has(event)) {
    return false;
  }
  bucket.seen.add(event);
  bucket.level = Math.max(0, bucket.level - (now - bucket.time) / 1000 / leakSeconds) + 1;
  bucket.time = now;
  return bucket.level > capacity;
}

/** Leaky buckets for each address. A ban takes hold at once, and outlasts any cell. */
export function startCrowdSecModel(origin) {
  const buckets = new Map();
  const banned = new Set();
  return startModel(origin, (request, response, address, pass) => {
    if (banned.has(address)) {
      reply(response, 403, "text/plain", "Banned");
      return;
    }
    pass((status) => {
      const line = { method: request.method, path: request.url.split("?")[0], status };
      CROWDSEC_SCENARIOS.forEach((scenario, index) => {
        const event = scenario.event(line);
        if (event && pour(buckets, `${index} ${address}`, scenario, event)) {
          banned.add(address);
        }
      });
    });
  });
}
