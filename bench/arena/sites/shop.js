// A site of another shape: a single-page app over a JSON API, with its assets on another host and
// failed log-ins answered 200.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { reply, startOrigin } from "../../../tests/support/origin.js";

const ITEMS = 2000;
const PASSWORD = "a long walk on the pier";
const JSON_TYPE = "application/json";
const ABOUT = "We have sold rope since the flood.";
const FEED = `<?xml version="1.0"?><rss version="2.0"><channel><title>Chandlery</title>
  <item><title>New rope</title><guid>1</guid></item></channel></rss>`;

const pageName = (index) => `items/${index}`;
const pagePath = (index) => `/${pageName(index)}`;
const json = (response, status, value, headers) =>
  reply(response, status, JSON_TYPE, JSON.stringify(value), headers);

export const description = {
  pages: ITEMS,
  needsScript: true,
  pageName,
  pagePath,
  pageShown: (index) => `#item-${index}`,
  linkTo: (index) => `a[href="${pagePath(index)}"] >> nth=0`,
  content: Array.from({ length: ITEMS }, (_, index) => [
    pagePath(index),
    `/api/items/${index}`,
  ]).flat(),
  decoration: [],
  feed: "/feed.xml",
  data: { path: "/api/items/1", text: '"related"' },
  plainPage: { path: "/about", text: ABOUT },

  logIn: () => ({
    path: "/login",
    fields: { "[name=user]": "skipper", "[name=password]": PASSWORD },
    button: "button",
    target: "/api/session",
    typed: PASSWORD,
    done: "#done",
  }),
  post: (text) => ({
    path: pagePath(7),
    fields: { textarea: text },
    button: "button",
    target: "/api/items/7/reviews",
    typed: text,
    done: "#done",
  }),

  guess: (random) => ({
    form: "/login",
    path: "/api/session",
    type: JSON_TYPE,
    body: JSON.stringify({ user: "skipper", password: random.word() }),
  }),
  spam(random) {
    const form = pagePath(random.below(ITEMS));
    const body = JSON.stringify({ text: `Buy ${random.word()}` });
    return { form, path: `/api${form}/reviews`, type: JSON_TYPE, body };
  },
};

function shell(request, response) {
  const assets = `//${request.headers.host.replace(/^www/, "static")}`;
  const page = `<!doctype html><title>Chandlery</title><link rel="icon" href="${assets}/icon.svg">
    <link rel="stylesheet" href="${assets}/shop.css"><main></main><script src="${assets}/shop.js"></script>`;
  reply(response, 200, "text/html", page);
}

function logIn(request, response) {
  const ok = request.body.includes(PASSWORD);
  json(
    response,
    200,
    { ok },
    ok ? { "Set-Cookie": `session=${randomUUID()}; Path=/; HttpOnly` } : {},
  );
}

function item(_, response, id) {
  const related = [id + 1, id * 3 + 2, id * 11 + 5].map((other) => other % ITEMS);
  json(response, 200, { id, related });
}

const ROUTES = [
  [/^GET \/(login|items\/\d+)?$/, shell],
  [/^GET \/api\/items\/(\d+)$/, item],
  [/^POST \/api\/items\/\d+\/reviews$/, (_, response) => json(response, 201, { ok: true })],
  [/^POST \/api\/session$/, logIn],
  [/^GET \/feed\.xml$/, (_, response) => reply(response, 200, "application/rss+xml", FEED)],
  [/^GET \/about$/, (_, response) => reply(response, 200, "text/html", `<p>${ABOUT}</p>`)],
];

/** How such sites answer a path that they do not have. */
export const MISSING = {
  404: (_, response) => json(response, 404, { error: "not found" }),
  301: (_, response) => reply(response, 301, "text/html", "", { Location: "/" }),
  200: shell,
};

function handle(request, response, { missing }) {
  const line = `${request.method} ${request.url}`;
  const [pattern, route] = ROUTES.find(([each]) => each.test(line)) ?? [/^/, MISSING[missing]];
  route(request, response, Number(pattern.exec(line)[1]));
}

export async function start() {
  const files = {
    "/shop.js": ["text/javascript", readFileSync(new URL("shop-page.js", import.meta.url))],
    "/shop.css": ["text/css", "main { font-family: sans-serif }"],
    "/icon.svg": ["image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"/>'],
  };
  const assets = await startOrigin(({ url }, response) => {
    const [type, body] = files[url] ?? ["text/plain", ""];
    reply(response, body ? 200 : 404, type, body, { "Cache-Control": "max-age=3600" });
  });
  return { handle, assetPort: assets.port, stop: () => assets.stop() };
}
