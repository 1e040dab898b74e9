// Invented access logs: actors yield requests, which are merged in time and written as lines.
export const START = Date.UTC(2025, 2, 3) / 1000;
export const CHROME =
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/133.0.0.0 Safari/537.36";
const FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:135.0) Gecko/20100101 Firefox/135.0";
const SITE = "https://wiki.example";
const ASSETS = ["/static/site.css", "/static/site.js", "/static/logo.svg", "/favicon.ico"];

/** Numbers in [0, 1) that follow from the seed. */
export function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** The nth of many addresses, scattered over 240.0.0.0/4, which is nobody's. */
export function addressOf(n) {
  const bits = Math.imul(n + 1, 0x9e3779b1);
  return [240 + (bits & 15), (bits >> 20) & 255, (bits >> 12) & 255, (bits >> 4) & 255].join(".");
}

export function localTime(seconds) {
  const [, day, month, year, time] = new Date(seconds * 1000).toUTCString().split(" ");
  return `${day}/${month}/${year}:${time} +0000`;
}

export function combinedLine(request) {
  const { address, time, method = "GET", path, status = 200, size = 5000 } = request;
  const { user = "-", referrer = "-", agent } = request;
  const what = `"${method} ${path} HTTP/1.1" ${status} ${size}`;
  return `${address} - ${user} [${localTime(time)}] ${what} "${referrer}" "${agent}"`;
}

/** The text of a log in which all the actors' requests are in order. */
export function logOf(actors, line = combinedLine) {
  const requests = actors.flat().sort((a, b) => a.time - b.time);
  return requests.map((request) => `${line(request)}\n`).join("");
}

/** `count` requests, `gap` seconds apart; `each(i)` gives what differs between them. */
export function series({ count, gap, time = START, ...fixed }, each = () => ({})) {
  return Array.from({ length: count }, (_, i) => ({ ...fixed, time: time + i * gap, ...each(i) }));
}

function article(random) {
  const number = Math.floor(20000 ** random());
  return { path: `/wiki/Article_${number}`, size: 6000 + ((number * 7919) % 40000) };
}

/** Reads a few articles. With `cached`, the browser has the site's assets already. */
export function reader({ address, time, random, cached = false }) {
  const agent = random() < 0.7 ? CHROME.replace("133", 128 + Math.floor(random() * 6)) : FIREFOX;
  const requests = [];
  let referrer = random() < 0.6 ? "https://search.example/" : "-";
  do {
    const page = article(random);
    const pictures = random() < 0.6 ? [`/images/${page.size}.jpg`] : [];
    const assets = requests.length === 0 && !cached ? [...ASSETS, ...pictures] : pictures;
    requests.push({ address, agent, time, referrer, ...page });
    referrer = SITE + page.path;
    for (const path of assets) {
      requests.push({ address, agent, time: time + 0.3, referrer, path, size: 900 * path.length });
    }
    time += 5 + random() * 60;
  } while (random() < 0.6);
  return requests;
}

/** `count` readers, who arrive over `seconds`; `first` numbers the first one's address. */
export function readers({ count, seconds, random, time = START, first = 0, cachedShare = 0.3 }) {
  return Array.from({ length: count }, (_, i) => {
    const arrival = time + random() * seconds;
    const cached = random() < cachedShare;
    return reader({ address: addressOf(first + i), time: arrival, random, cached });
  }).flat();
}

export function scanner({ status = 404, size = 153, ...rest }) {
  const endings = ["/.env", ".php", "/config.json", ".zip", "/", ".yml"];
  return series({ agent: CHROME, status, size, ...rest }, (i) => ({
    path: `/probe${i}${endings[i % endings.length]}`,
  }));
}

export function guesser(options) {
  return series({ agent: CHROME, method: "POST", path: "/login", size: 4100, ...options });
}

/** One request from each of `count` addresses, under a browser's name, for pages nobody reads. */
export function swarm({ first, random, ...rest }) {
  return series({ agent: CHROME, ...rest }, (i) => ({
    address: addressOf(first + i),
    path: `/wiki/index.php?oldid=${first + i}`,
    size: 20000 + Math.floor(random() * 9000),
  }));
}
