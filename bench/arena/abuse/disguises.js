// The headers that scripts go under. Given a stage and a plan, each disguise gives
// `headers(write)` for one client.
import { browserAgent, curlHeaders, libraryHeaders } from "../../../tests/support/headers.js";

const ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

/** What some HTTP libraries send by default, given a name. */
const LIBRARIES = {
  requests: libraryHeaders,
  go: (name) => ({ "User-Agent": name, "Accept-Encoding": "gzip" }),
  aiohttp: (name) => ({ Accept: "*/*", "Accept-Encoding": "gzip, deflate", "User-Agent": name }),
  axios: (name) => ({
    Accept: "application/json, text/plain, */*",
    "User-Agent": name,
    "Accept-Encoding": "gzip, compress, deflate, br",
    Connection: "close",
  }),
  scrapy: (name) => ({
    Accept: ACCEPT_HTML,
    "Accept-Language": "en",
    "User-Agent": name,
    "Accept-Encoding": "gzip, deflate",
  }),
};

export const LIBRARY_NAMES = Object.keys(LIBRARIES);

const always = (headers) => () => headers;

export const DISGUISES = {
  library: ({ random }, { library }) =>
    always(LIBRARIES[library](browserAgent(random.below(10_000)))),
  "made-up": ({ random }, { library }) =>
    always(LIBRARIES[library](`${random.word()}/${random.below(9)}.${random.below(20)}`)),
  curl: ({ versions }) => always(curlHeaders(`curl/${versions.curl}`)),
  git: ({ versions }) =>
    always({
      ...curlHeaders(`git/${versions.git}`),
      "Accept-Encoding": "deflate, gzip, br, zstd",
      Pragma: "no-cache",
      "Git-Protocol": "version=2",
    }),
  chromium:
    ({ recording }) =>
    (write) =>
      write ? recording.write : recording.navigation,
};
