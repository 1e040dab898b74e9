// Routes for the sample site that real tools talk to: git, Git LFS, apt, WebDAV and a registry.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { temporaryFolder } from "./files.js";
import { reply } from "./origin.js";
import { json } from "./site.js";

export const CREDENTIALS = `Basic ${Buffer.from("ada:secret").toString("base64")}`;

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

const empty = (response, status, headers) => reply(response, status, "text/plain", "", headers);

function authenticated(handle) {
  return (request, response) =>
    request.headers.authorization === CREDENTIALS
      ? handle(request, response)
      : empty(response, 401, { "WWW-Authenticate": 'Basic realm="site"' });
}

/** Serves the bare repositories in `folder` under /git/, through git's own CGI program. */
export function gitRoutes(folder = temporaryFolder()) {
  const serve = (request, response) => {
    const [path, query = ""] = request.url.slice("/git".length).split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      CONTENT_TYPE: request.headers["content-type"],
      REQUEST_METHOD: request.method,
      REMOTE_USER: "ada",
      PATH_INFO: path,
      QUERY_STRING: query,
    };
    const options = { env, encoding: "buffer", maxBuffer: Infinity };
    execFile("git", ["http-backend"], options, (_, printed) => {
      const end = printed.indexOf("\r\n\r\n");
      const field = (name) => new RegExp(`^${name}: (.*)`, "m").exec(printed.subarray(0, end))?.[1];
      const type = field("Content-Type") ?? "text/plain";
      reply(response, parseInt(field("Status") ?? "200"), type, printed.subarray(end + 4));
    })
      .stdin.on("error", () => {})
      .end(request.body);
  };
  return { "/git/": serve };
}

/** Keeps what is PUT. A read of anything else, PROPFIND included, finds nothing. */
function storage() {
  const files = new Map();
  return (request, response) => {
    if (request.method === "PUT") {
      files.set(request.url, request.body);
      empty(response, 201);
    } else if (files.has(request.url)) {
      reply(response, 200, "application/octet-stream", files.get(request.url));
    } else {
      empty(response, 404);
    }
  };
}

export function lfsRoutes() {
  const batch = (request, response) => {
    const { operation, objects } = JSON.parse(request.body);
    const place = ({ oid, size }) => ({
      oid,
      size,
      actions: { [operation]: { href: `http://${request.headers.host}/lfs/data/${oid}` } },
    });
    json(
      response,
      200,
      { objects: objects.map(place) },
      { "Content-Type": "application/vnd.git-lfs+json" },
    );
  };
  return { "/lfs/objects/batch": batch, "/lfs/data/": storage() };
}

/** A flat repository under /apt/ that holds the package `tide-tables`. */
export function aptRoutes(archive) {
  const index =
    "Package: tide-tables\nVersion: 1.0\nArchitecture: all\nFilename: tide-tables.deb\n" +
    `Size: ${archive.length}\nSHA256: ${sha256(archive)}\nDescription: tide tables\n`;
  return {
    "/apt/Packages": (_, response) => reply(response, 200, "text/plain", index),
    "/apt/tide-tables.deb": (_, response) =>
      reply(response, 200, "application/vnd.debian.binary-package", archive),
  };
}

/** WebDAV under /dav/ and a container registry's blobs under /v2/, both for `CREDENTIALS` only. */
export function storageRoutes() {
  return {
    "/dav/": authenticated(storage()),
    "/v2/app/blobs/uploads/": authenticated((request, response) =>
      empty(response, request.method === "PUT" ? 201 : 202),
    ),
    "/v2/": authenticated(storage()),
  };
}
