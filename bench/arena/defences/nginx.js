// Defences that are a plain nginx and some settings.
import { freePort } from "../../../tests/support/network.js";
import { startNginx, upstream } from "../../support/nginx.js";

/** `main`, `http` and `location` are directives for those places. */
export async function startProxy(origin, { http = "", location = "", ...settings } = {}) {
  const port = await freePort();
  return startNginx(port, {
    ...settings,
    http: `${http} ${upstream(origin.port)}
      server { listen 127.0.0.1:${port}; location / { proxy_pass http://site; ${location} } }`,
  });
}

/** The burst leaves room for a page and its assets. */
export function startLimitReq(origin) {
  return startProxy(origin, {
    http: "limit_req_zone $binary_remote_addr zone=clients:10m rate=10r/s; limit_req_status 429;",
    location: "limit_req zone=clients burst=40 nodelay;",
  });
}
