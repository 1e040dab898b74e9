// The rules of a large host, none of which applies to the load.
import { join } from "node:path";
import { adminApi } from "../../tests/support/admin.js";
import { temporaryFolder } from "../../tests/support/files.js";

const NETWORKS = 50_000;
const SITES = 300;
const AGENTS = 100;

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** From /20 to /32, on both sides of the load's 127.0.0.0/8. */
function network(index) {
  const first = [100, 140][index % 2] + ((index >> 1) % 20);
  const rest = Math.floor(index / 40);
  return `${first}.${rest >> 4}.${(rest % 16) * 16}.0/${20 + (index % 13)}`;
}

const site = (name) => `site ${name} { exempt = {/feed, /api/hooks}  sensitive = {"/wp-login*"} }`;

export function largeConfig(host) {
  const sites = [host, ...times(SITES - 1, (index) => `site${index}.example.test`)];
  const folder = temporaryFolder({
    ranges: times(NETWORKS, network).join("\n"),
    config: ["crawler listed { ranges = {ranges} }", ...sites.map(site), ""].join("\n"),
  });
  return join(folder, "config");
}

export async function denyAgents(filter) {
  const api = await adminApi(filter);
  for (let index = 0; index < AGENTS; index++) {
    await api("deny", { subject: `agent:Collector${index}Bot` });
  }
}
