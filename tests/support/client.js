// An HTTP/1.1 client that sends exactly the path and headers it is given, in their order.
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";

/**
 * Gives `{ status, headers, body, text, policy }`; `policy` is set on the filter's refusals.
 * `from` is a source address in 127/8. Host goes first unless `headers` places it, and
 * Content-Length last. Headers set to undefined are left out. Other options go to Node's request().
 */
export function request(url, { method = "GET", headers = {}, body, from, ...options } = {}) {
  const [, scheme, host, path] = /^(https?):\/\/([^/]+)(.*)$/s.exec(url);
  const given = (pattern) => Object.keys(headers).some((name) => pattern.test(name));
  const lines = Object.entries({
    ...(given(/^host$/i) ? {} : { Host: host }),
    ...headers,
    ...(body === undefined || given(/^(content-length|transfer-encoding)$/i)
      ? {}
      : { "Content-Length": String(Buffer.byteLength(body)) }),
  }).filter(([, value]) => value !== undefined);
  return new Promise((resolve, reject) => {
    const outgoing = (scheme === "https" ? httpsRequest : httpRequest)(`${scheme}://${host}`, {
      method,
      path: path || "/",
      localAddress: from,
      agent: false,
      setHost: false,
      timeout: 60_000,
      ...options,
    });
    // Keeps Node from adding a Connection header of its own.
    outgoing.removeHeader("Connection");
    lines.forEach(([name, value]) => outgoing.setHeader(name, value));
    outgoing.on("timeout", () => outgoing.destroy(new Error(`No answer from ${url}`)));
    outgoing.on("error", reject).on("response", (response) => resolve(read(response)));
    outgoing.on("upgrade", (response, socket) => {
      socket.destroy();
      resolve({ status: response.statusCode, headers: response.headers });
    });
    outgoing.end(body);
  });
}

/** Sends the request again if the filter answers it with a redirect to itself. */
export async function requestAsTold(url, options) {
  const first = await request(url, options);
  return first.status === 307 && first.policy ? request(url, options) : first;
}

async function read(response) {
  const body = Buffer.concat(await response.toArray());
  const { statusCode: status, headers } = response;
  return {
    status,
    headers,
    body,
    policy: headers["portreeve-policy"],
    get text() {
      return body.toString();
    },
  };
}
