// Records what this very Chromium sends to a site, for the swarms that copy it.
import { drawAddress } from "../addresses.js";
import { startSiteOrigin } from "../sites/index.js";

const PRELOADED = "/preloaded";
const recordings = new Map();

function headersOf({ rawHeaders }) {
  const pairs = rawHeaders.flatMap((name, index) =>
    index % 2 ? [] : [[name, rawHeaders[index + 1]]],
  );
  return Object.fromEntries(pairs);
}

async function record(cell) {
  const { site, url } = cell;
  const headers = { Link: `<${PRELOADED}>; rel=preload; as=image` };
  const origin = await startSiteOrigin(site, { missing: 404, headers });
  const form = site.logIn();
  const address = drawAddress();
  let visit;
  await cell.arena.browsers.withTab(
    "chromium",
    cell.route(() => address, origin.port),
    async (page) => {
      page.setDefaultTimeout(120_000);
      await page.goto(url + site.pagePath(0), { waitUntil: "networkidle" });
      visit = [...origin.requests];
      await page.goto(url + form.path);
      for (const [field, text] of Object.entries(form.fields)) {
        await page.fill(field, text);
      }
      await page.click(form.button);
      await page.waitForSelector(form.done, { state: "attached" });
    },
  );
  origin.stop();
  const [navigation, ...parts] = visit.map((request) => ({
    path: request.url,
    headers: headersOf(request),
  }));
  return {
    navigation: navigation.headers,
    parts: parts.filter(({ path }) => path !== PRELOADED),
    preload: parts.find(({ path }) => path === PRELOADED).headers,
    write: headersOf(origin.requests.find(({ method }) => method === "POST")),
  };
}

/** The headers of a `navigation`, a `preload` and a `write`, and the `parts` that page 0 loads. */
export function chromiumRecording(cell) {
  const key = `${cell.site.name} ${cell.url}`;
  if (!recordings.has(key)) {
    recordings.set(key, record(cell));
  }
  return recordings.get(key);
}
