// A real DokuWiki, shared by all cells, which anyone may edit.
import { randomBytes } from "node:crypto";
import { request as send } from "../../../tests/support/client.js";
import { startDokuWiki, wikiUser } from "../../../tests/support/dokuwiki.js";
import { sleep } from "../../../tests/support/wait.js";

const PAGES = 200;
const SPAMMED_PAGES = 20;
const VIEWS = ["", "&do=revisions", "&do=backlink", "&do=edit", "&do=index", "&do=export_xhtml"];
const FORM_TYPE = "application/x-www-form-urlencoded";
/** About what DokuWiki takes over a page. */
const RENDER_MS = 15;

const pageName = (index) => `topic${index}`;
const pagePath = (index) => `/doku.php?id=${pageName(index)}`;
const isStatic = (url) => /^[^?]*\.(png|gif|svg|ico)(\?|$)/.test(url);

export const description = {
  pages: PAGES,
  needsScript: false,
  pageName,
  pagePath,
  pageShown: (index) => `h1#topic_${index}`,
  linkTo: (index) => `.page a[data-wiki-id="topic${index}"] >> nth=0`,
  content: VIEWS.flatMap((view) =>
    Array.from({ length: PAGES }, (_, index) => pagePath(index) + view),
  ),
  decoration: ["*/lib/*"],
  feed: "/feed.php?mode=list&ns=news",
  data: { path: `${pagePath(1)}&do=export_raw`, text: "Notes on berth 1." },
  plainPage: { path: pagePath(2), text: "Notes on berth 2." },

  logIn: () => ({
    path: "/doku.php?id=start&do=login",
    fields: { "#dw__login [name=u]": wikiUser.name, "#dw__login [name=p]": wikiUser.password },
    button: "#dw__login [type=submit]",
    target: "/doku.php",
    typed: wikiUser.password,
    done: "li.action.logout",
  }),
  post: (text) => ({
    path: `/doku.php?id=notes:${randomBytes(6).toString("hex")}&do=edit`,
    fields: { "#wiki__text": text },
    button: "#edbtn__save",
    target: "/doku.php",
    typed: text,
    done: `.page p:has-text("${text}")`,
  }),

  guess: (random) => ({
    form: "/doku.php?id=start&do=login",
    path: "/doku.php?id=start",
    type: FORM_TYPE,
    body: `sectok=&id=start&do=login&u=${wikiUser.name}&p=${random.word()}`,
  }),
  spam(random) {
    const id = `talk:topic${random.below(SPAMMED_PAGES)}`;
    const path = `/doku.php?id=${id}&do=edit`;
    const body = `sectok=&id=${id}&prefix=.&wikitext=Buy+${random.word()}&do%5Bsave%5D=1`;
    return { form: path, path, type: FORM_TYPE, body };
  },
};

/** DokuWiki opens a new session for whoever brings none. */
function withOwnSession({ "set-cookie": cookies = [], ...headers }, request) {
  const session = `DokuWiki=${randomBytes(13).toString("hex")}`;
  const own = request.headers.cookie?.includes("DokuWiki=")
    ? cookies.filter((cookie) => !cookie.startsWith("DokuWiki="))
    : cookies.map((cookie) => cookie.replace(/^DokuWiki=\w+/, session));
  return { ...headers, "set-cookie": own };
}

function ask(wiki, { method, url, body }, headers) {
  return send(wiki.url + url, { method, headers, body: body.length ? body : undefined });
}

/** URLs of one shape cost the same and are answered alike. */
const shapeOf = (url) =>
  /^\/(lib\/|doku\.php|feed\.php|$)/.test(url) ? url.replace(/\d+/g, "") : "";

/**
 * Undefended abuse would need more cores than the arena has. So PHP answers each abusive URL once,
 * and repeats get that answer after the usual delay. While PHP is busy, so do URLs of its shape.
 */
function storedAnswers(wiki) {
  const byUrl = new Map();
  const byShape = new Map();
  let rendering = 0;
  return async (request) => {
    const { host, "content-type": type } = request.headers;
    const [url, shape] = [request.url, shapeOf(request.url)].map(
      (each) => `${request.method} ${host}${each}`,
    );
    let stored = byUrl.get(url) ?? (rendering > 0 ? byShape.get(shape) : undefined);
    if (!stored) {
      rendering++;
      stored = ask(wiki, request, { Host: host, "Content-Type": type }).finally(() => rendering--);
      byUrl.set(url, stored);
      byShape.set(shape, byShape.get(shape) ?? stored);
    }
    const [answer] = await Promise.all([stored, isStatic(request.url) || sleep(RENDER_MS)]);
    return { ...answer, headers: withOwnSession(answer.headers, request) };
  };
}

export async function start() {
  const wiki = await startDokuWiki({
    pages: PAGES,
    workers: 4,
    files: {
      "conf/acl.auth.php": "* @ALL 8\n",
      "data/pages/news/dredging.txt": "The channel is dredged in May.\n",
    },
  });
  const askOnce = storedAnswers(wiki);

  async function handle(request, response, { abusive }) {
    const { status, headers, body } = await (abusive
      ? askOnce(request)
      : ask(wiki, request, request.headers));
    delete headers.connection;
    delete headers["transfer-encoding"];
    // PHP's own server says nothing of caching, where a real one would.
    const caching =
      isStatic(request.url) && status === 200 ? { "cache-control": "max-age=3600" } : {};
    response.writeHead(status, { ...headers, ...caching, "content-length": body.length }).end(body);
  }

  return { handle, stop: () => wiki.stop() };
}
