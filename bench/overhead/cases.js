// What is compared. A case names two servers; `loads(one, other)` gives the load for each.
// The first server's CPU time a request, over the second's, should be at most `goal`.
import { request } from "../../tests/support/client.js";
import { writeFiles } from "../../tests/support/files.js";
import { curlHeaders } from "../../tests/support/headers.js";
import { newAddress } from "../../tests/support/network.js";
import { passCheck } from "../../tests/support/scene.js";
import { until } from "../../tests/support/wait.js";
import { CHROME, urlOf } from "./load.js";
import { HOST } from "./servers.js";

const VISITORS = 50_000;

const cookie = (index) => `tracker${index}=${String(index).padEnd(90, "x")}`;
const LONG_HEADERS = {
  ...CHROME,
  Cookie: Array.from({ length: 40 }, (_, index) => cookie(index)).join("; "),
};
const LONG_PATH = `/articles/1?${"filter=harbour&".repeat(66)}`;

const client = (headers) => ({ ...headers, "X-Forwarded-For": newAddress() });

/** Asks for page after page until the filter refuses, and gives the refusal. */
function provoke({ ports }, headers) {
  let page = 0;
  const ask = async () => {
    const response = await request(urlOf(ports.strict, `/articles/${page++}`), {
      headers: { Host: HOST, ...headers },
    });
    return response.policy && response;
  };
  return until("a refusal", ask, { interval: 0 });
}

async function cleared(filter) {
  const headers = client(CHROME);
  const refusal = await provoke(filter, headers);
  const Cookie = await passCheck(
    urlOf(filter.ports.strict),
    { headers: { Host: HOST, ...headers } },
    refusal,
  );
  if (!Cookie) {
    throw new Error("The check gave no clearance");
  }
  return { ...headers, Cookie };
}

const proxied =
  ({ clearance, http2, visitors, disguise = CHROME, path = "/articles/1" } = {}) =>
  async (...servers) => {
    const headers = clearance ? await cleared(servers[0]) : client(disguise);
    const url = ({ ports }) => urlOf(http2 ? ports.http2 : ports.http1, path);
    const script = visitors && ["visitors.lua", visitors];
    return servers.map((server) => ({ url: url(server), headers, http2, script }));
  };

/** So many new browsers raise an alarm. Allowed by name, they are still judged and reported. */
const welcomed = (loads) => async (filter, bare) => {
  await filter.command("allow", "agent:Chrome/");
  return loads(filter, bare);
};

const refusal = (disguise) => async (filter, bare) => {
  const headers = client(disguise);
  writeFiles(bare.files, { page: (await provoke(filter, headers)).body });
  return [
    { url: urlOf(filter.ports.strict, "/articles/1"), headers, refused: true },
    { url: urlOf(bare.ports.strict, "/files/page"), headers },
  ];
};

const row = (title, goal, loads, servers = ["Portreeve", "nginx"]) => ({
  title,
  goal,
  loads,
  servers,
});

export const CASES = {
  known: row("A known visit", 1.1, proxied()),
  cleared: row("A visit with clearance", 1.1, proxied({ clearance: true })),
  "known-h2": row("A known visit, HTTP/2", 1.1, proxied({ http2: true })),
  "cleared-h2": row(
    "A visit with clearance, HTTP/2",
    1.1,
    proxied({ http2: true, clearance: true }),
  ),
  small: row("curl asks for 16 bytes", 1.1, proxied({ disguise: curlHeaders(), path: "/small" })),
  large: row("A page of 100 KB", 1.1, proxied({ path: "/large" })),
  long: row(
    "40 cookies and a long URL, 5 KB",
    1.1,
    proxied({ disguise: LONG_HEADERS, path: LONG_PATH }),
  ),
  rules: row("50,000 networks, 900 paths and 100 agents in the rules", 1.1, proxied(), [
    "many rules",
    "nginx",
  ]),
  visitors: row("50,000 visitors in turn", 1.2, welcomed(proxied({ visitors: VISITORS }))),
  flood: row("The same under an alarm", 1.2, proxied({ visitors: VISITORS })),
  "flood-long": row(
    "Under an alarm, with 40 cookies each",
    1.2,
    proxied({ visitors: VISITORS, disguise: LONG_HEADERS }),
  ),
  refusal: row("A refusal, against a file of its size", 1.3, refusal(curlHeaders())),
  check: row("A check page, against a file of its size", 1.3, refusal(CHROME)),
  workers: row("Two workers on one visit, against one", 1.1, proxied(), [
    "two workers",
    "Portreeve",
  ]),
  caddy: row("A known visit, against Caddy as a proxy", 1 / 3, proxied(), ["Portreeve", "Caddy"]),
  modsecurity: row("A known visit, against ModSecurity + CRS", 1 / 50, proxied(), [
    "Portreeve",
    "ModSecurity",
  ]),
};
