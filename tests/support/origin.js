// A site to put behind the filter, which records what reaches it.
import { createServer } from "node:http";
import { listen } from "./network.js";

export function reply(response, status, type, body, headers = {}) {
  const length = Buffer.byteLength(body);
  response.writeHead(status, { "Content-Type": type, "Content-Length": length, ...headers });
  response.end(body);
}

/**
 * `handle(request, response)` answers, with the whole body in `request.body`. `requests` lists
 * `{ method, url, headers, rawHeaders, body, time }`; `server` takes "upgrade" listeners.
 * `options` go to Node's createServer().
 */
export async function startOrigin(
  handle = (_, response) => reply(response, 200, "text/plain", "ok"),
  options = {},
) {
  const requests = [];
  const server = createServer({ keepAliveTimeout: 120_000, ...options }, (request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      request.body = Buffer.concat(chunks);
      const { method, url, headers, rawHeaders, body } = request;
      requests.push({ method, url, headers, rawHeaders, body, time: Date.now() });
      handle(request, response);
    });
  }).unref();
  const port = await listen(server);
  return {
    url: `http://127.0.0.1:${port}`,
    port,
    server,
    requests,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** The headers that a recording origin got, in their order and spelling, for a script to copy. */
export function copyHeaders({ rawHeaders }) {
  const pairs = rawHeaders.flatMap((name, at) => (at % 2 ? [] : [[name, rawHeaders[at + 1]]]));
  return Object.fromEntries(pairs);
}
