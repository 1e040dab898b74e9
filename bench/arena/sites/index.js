// The sites, and the origin of a cell: one of them behind a log of what arrives.
import { startOrigin } from "../../../tests/support/origin.js";
import { SITE_MARK } from "../gateway.js";
import { clientAddress } from "../ledger.js";
import { commonRoutes } from "./common.js";
import * as shop from "./shop.js";
import * as wiki from "./wiki.js";

/** Each has a `description` of its pages and forms, and `start()` gives `{ handle, stop }`. */
export const SITES = { wiki, shop };

export async function startSite(name) {
  return {
    ...SITES[name].description,
    ...(await SITES[name].start()),
    name,
    routes: await commonRoutes(),
  };
}

/** `headers` go on every answer. */
export function startSiteOrigin(site, { missing, isAbuser = () => false, headers = {} }) {
  return startOrigin(async (request, response) => {
    Object.entries({ [SITE_MARK]: "site", ...headers }).forEach((header) =>
      response.setHeader(...header),
    );
    const [, handle = site.handle] =
      site.routes.find(([start]) => request.url.startsWith(start)) ?? [];
    try {
      await handle(request, response, { missing, abusive: isAbuser(clientAddress(request)) });
    } catch {
      response.writeHead(502).end();
    }
  });
}
