// The headers that some well-known clients send, in their order.

export function chromeAgent(version = 140) {
  return `Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${version}.0.0.0 Safari/537.36`;
}

/** One of many plausible browser names. */
export function browserAgent(index) {
  const version = 110 + (index % 31);
  const systems = [
    "Windows NT 10.0; Win64; x64",
    "Macintosh; Intel Mac OS X 10_15_7",
    "X11; Linux x86_64",
  ];
  const system = systems[index % systems.length];
  return index % 4 === 0
    ? `Mozilla/5.0 (${system}; rv:${version}.0) Gecko/20100101 Firefox/${version}.0`
    : chromeAgent(version).replace("X11; Linux x86_64", system);
}

export function curlHeaders(agent = "curl/7.88.1") {
  return { "User-Agent": agent, Accept: "*/*" };
}

/** Python's requests library. */
export function libraryHeaders(agent = "python-requests/2.32.3") {
  return {
    "User-Agent": agent,
    "Accept-Encoding": "gzip, deflate",
    Accept: "*/*",
    Connection: "keep-alive",
  };
}

/** Chrome's navigation to a plain HTTP site, where it sends no client hints or Sec-Fetch-*. */
export function navigationHeaders(agent = chromeAgent()) {
  return {
    Connection: "keep-alive",
    "Upgrade-Insecure-Requests": "1",
    "User-Agent": agent,
    Accept:
      "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7",
    "Accept-Encoding": "gzip, deflate",
    "Accept-Language": "en-US,en;q=0.9",
  };
}

/** What a scraper may claim to be: the headers of its nth request. */
export const DISGUISES = {
  curl: () => curlHeaders(),
  git: () => ({
    ...curlHeaders("git/2.39.5"),
    "Accept-Encoding": "deflate, gzip, br, zstd",
    Pragma: "no-cache",
  }),
  "a made-up program": (index) =>
    libraryHeaders(`Fetcher${(index * 7919).toString(36)}/${index % 9}.0`),
  "a browser that accepts anything": (index) => ({
    ...navigationHeaders(browserAgent(index)),
    Accept: "*/*",
  }),
  "a browser that loads a picture": (index) => ({
    ...navigationHeaders(browserAgent(index)),
    "Upgrade-Insecure-Requests": undefined,
    Accept: "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8",
    "Sec-Fetch-Site": "same-origin",
    "Sec-Fetch-Mode": "no-cors",
    "Sec-Fetch-Dest": "image",
  }),
};
