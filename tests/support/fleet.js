// Several `portreeve serve` around one Redis, behind an nginx that takes them in turn.
// REEVE_REDIS names another server program than redis-server, such as Valkey's.
import { join } from "node:path";
import { temporaryFolder } from "./files.js";
import { freePort } from "./network.js";
import { startNginx } from "./nginx.js";
import { startServe } from "./portreeve.js";
import { findProgram, output, startListening } from "./processes.js";
import { shows } from "./status.js";
import { sleep } from "./wait.js";

/** From when a daemon knows of the others until its nginx does, and begins to echo. */
const MODEL_DELAY_MS = 1500;

export const REDIS_PASSWORD = "s3cret/word";

/** A Redis that saves nothing. `start()` brings it back, empty, after `server.stop()`. */
export async function startRedis(more = []) {
  const port = await freePort();
  const socket = join(temporaryFolder(), "redis.sock");
  const program = process.env.REEVE_REDIS ?? findProgram("redis-server");
  const settings = [
    ...["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", REDIS_PASSWORD],
    ...["--unixsocket", socket, "--unixsocketperm", "777", ...more],
  ];
  const redis = {
    port,
    socket,
    url: `redis://:${encodeURIComponent(REDIS_PASSWORD)}@127.0.0.1:${port}`,
    start: async () => (redis.server = await startListening(port, program, settings)),
    ask: async (...words) =>
      (
        await output("redis-cli", ["-p", `${port}`, ...words], {
          env: { REDISCLI_AUTH: REDIS_PASSWORD },
        })
      ).trim(),
  };
  await redis.start();
  return redis;
}

export async function startBalancer(ports) {
  const port = await freePort();
  const http = `access_log off;
    client_max_body_size 0;
    upstream nodes { ${ports.map((each) => `server 127.0.0.1:${each} max_fails=0;`).join(" ")} }
    server {
      listen 127.0.0.1:${port};
      location / {
        proxy_pass http://nodes;
        proxy_http_version 1.1;
        proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-For $remote_addr;
      }
    }`;
  return startNginx(port, { http });
}

/** `options` are startServe()'s, for every node. */
export async function startFleet(size, { args = [], ...options }) {
  const redis = await startRedis();
  const startNode = (more) =>
    startServe({
      args: ["--workers", "2", "--trust-proxy", "127.0.0.1", "--redis", redis.url, ...args],
      ...options,
      ...more,
    });
  const nodes = await Promise.all(Array.from({ length: size }, () => startNode()));
  const balancer = await startBalancer(nodes.map(({ port }) => port));
  const fleet = {
    redis,
    nodes,
    startNode,
    port: balancer.port,
    url: balancer.url,
    joined: () =>
      Promise.all(
        nodes.map((node) =>
          shows(
            node,
            "every node to know the others",
            ({ fleet: seen, warnings }) =>
              seen.connected &&
              seen.nodes.length === nodes.length &&
              !warnings.some(({ name }) => name === "redis"),
          ),
        ),
      ),
    stop: () => Promise.all([balancer, ...nodes, redis.server].map((part) => part.stop())),
  };
  await fleet.joined();
  await sleep(MODEL_DELAY_MS);
  return fleet;
}
