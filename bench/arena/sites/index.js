// The sites, and the origin of a cell: one of them behind a log of what arrives.
import { startOrigin } from "../../../tests/support/origin.js";
import { SITE_MARK } from "../gateway.js";
import { clientAddress } from "../ledger.js";
import { commonRoutes } from "./common.js";
import { startShop } from "./shop.js";
import { startWiki } from "./wiki.js";

export const SITES = { wiki: startWiki, shop: startShop };

export async function startSite(name) {
  return { ...(await SITES[name]()), name, routes: await commonRoutes() };
}

/** `abusers` is a set of addresses; `headers` go on every answer. */
export function startSiteOrigin(site, { missing, abusers = new Set(), headers = {} }) {
  return startOrigin(async (request, response) => {
    Object.entries({ [SITE_MARK]: "site", ...headers }).forEach((header) =>
      response.setHeader(...header),
    );
    const [, handle = site.handle] =
      site.routes.find(([start]) => request.url.startsWith(start)) ?? [];
    try {
      await handle(request, response, { missing, abusive: abusers.has(clientAddress(request)) });
    } catch {
      response.writeHead(502).end();
    }
  });
}
