// A small site with a little of everything, to stand behind the filter.
import { createHash } from "node:crypto";
import { reply, startOrigin } from "./origin.js";

const HTML = "text/html; charset=utf-8";
const PICTURE = `<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"><circle cx="8" cy="8" r="7"/></svg>`;

export const GALLERY_SIZE = 80;
export const FEED = `<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Tides</title></feed>`;

export function page(title, body = "") {
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>${title}</title>
    <meta property="og:title" content="${title}">
    <link rel="stylesheet" href="/style.css"><script src="/script.js"></script></head>
    <body><h1 id="content">${title}</h1><img src="/pictures/logo.svg" alt="">${body}</body></html>`;
}

function html(response, title, body, headers) {
  reply(response, 200, HTML, page(title, body), headers);
}

export function json(response, status, value, headers) {
  reply(response, status, "application/json", JSON.stringify(value), headers);
}

const NOTE_FORM = `<form method="post" action="/notes"><textarea name="text"></textarea><button id="send">Send</button></form>
  <form method="post" action="/notes" enctype="multipart/form-data"><input name="title">
  <input type="file" name="file"><button id="upload">Upload</button></form>`;

const gallery = Array.from(
  { length: GALLERY_SIZE },
  (_, index) => `<img src="/pictures/${index}.svg" alt="">`,
);

/** A path with a closing slash stands for everything below it. */
const ROUTES = {
  "/articles/"(request, response) {
    const [number] = /\d+/.exec(request.url) ?? [0];
    html(
      response,
      `Article ${number}`,
      `<a id="next" href="/articles/${Number(number) + 1}">Next</a>`,
    );
  },
  "/gallery": (_, response) => html(response, "Gallery", gallery.join("")),
  "/write": (_, response) => html(response, "Write", NOTE_FORM),
  "/notes": (_, response) => html(response, "Saved"),
  "/style.css": (_, response) => reply(response, 200, "text/css", "h1 { color: rgb(0, 0, 128) }"),
  "/script.js": (_, response) =>
    reply(response, 200, "text/javascript", "window.scriptRan = true;"),
  "/pictures/": (_, response) => reply(response, 200, "image/svg+xml", PICTURE),
  "/feed.xml": (_, response) => reply(response, 200, "application/atom+xml", FEED),
  "/robots.txt": (_, response) => reply(response, 200, "text/plain", "User-agent: *\nAllow: /\n"),
  "/.well-known/acme-challenge/": (_, response) => reply(response, 200, "text/plain", "proof"),
  "/api/": (request, response) =>
    json(
      response,
      request.method === "OPTIONS" ? 204 : 200,
      { got: String(request.body) },
      {
        "Access-Control-Allow-Origin": "*",
        "Access-Control-Allow-Methods": "PUT",
      },
    ),
  "/events": (_, response) => reply(response, 200, "text/event-stream", "data: high tide\n\n"),
};

function greetWebSocket(request, socket) {
  const accept = createHash("sha1")
    .update(`${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
    .digest("base64");
  socket.on("error", () => {}).resume();
  socket.write(
    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
      `Sec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  socket.end(Buffer.from("\x81\x04ahoy", "latin1"));
}

/** A recording origin. `routes` adds handlers by path; any other path is missing. */
export async function startSite(routes = {}) {
  const table = Object.entries({ ...ROUTES, ...routes });
  const site = await startOrigin((request, response) => {
    const [path] = request.url.split("?");
    const route = table.find(([key]) => (key.endsWith("/") ? path.startsWith(key) : path === key));
    if (route) {
      route[1](request, response);
    } else {
      reply(response, 404, HTML, "<h1>Not found</h1>");
    }
  });
  site.server.on("upgrade", greetWebSocket);
  return site;
}
