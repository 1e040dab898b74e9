// Defences that are a plain nginx and some settings.
import { join } from "node:path";
import { temporaryFolder, writeFiles } from "../../../tests/support/files.js";
import { freePort } from "../../../tests/support/network.js";
import { findProgram, startListening } from "../../../tests/support/processes.js";

const MODULES = "/usr/lib/nginx/modules";

/** `main`, `http` and `location` are directives for those places. */
export async function startProxy(
  origin,
  { main = "", http = "", location = "", folder = temporaryFolder() } = {},
) {
  const port = await freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFiles(folder, {
    "nginx.conf": `${main}
      daemon off;
      pid nginx.pid;
      events { worker_connections 4096; }
      http {
        access_log off;
        ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
        ${http}
        upstream site { server 127.0.0.1:${origin.port}; keepalive 32; }
        server {
          listen 127.0.0.1:${port};
          location / {
            proxy_pass http://site;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-For $remote_addr;
            ${location}
          }
        }
      }`,
  });
  const args = ["-p", folder, "-c", "nginx.conf", "-e", join(folder, "error.log")];
  return Object.assign(await startListening(port, findProgram("nginx"), args), { port });
}

/** The burst leaves room for a page and its assets. */
export function startLimitReq(origin) {
  return startProxy(origin, {
    http: "limit_req_zone $binary_remote_addr zone=clients:10m rate=10r/s; limit_req_status 429;",
    location: "limit_req zone=clients burst=40 nodelay;",
  });
}

/** Debian's settings and Core Rule Set, switched from logging to blocking. */
export function modSecuritySettings() {
  const rules = ["/etc/nginx/modsecurity.conf", "/etc/modsecurity/crs/crs-setup.conf"];
  const folder = temporaryFolder({
    "rules.conf": `${rules.map((file) => `Include ${file}`).join("\n")}
      Include /usr/share/modsecurity-crs/rules/*.conf
      SecRuleEngine On
      SecAuditEngine Off
      SecAuditLog /dev/null
      SecStatusEngine Off\n`,
  });
  return {
    main: `load_module ${MODULES}/ndk_http_module.so; load_module ${MODULES}/ngx_http_modsecurity_module.so;`,
    http: `modsecurity on; modsecurity_rules_file ${folder}/rules.conf;`,
  };
}
