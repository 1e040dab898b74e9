// A private nginx for the benchmarks, and the settings that they share.
import { join } from "node:path";
import { temporaryFolder, writeFiles } from "../../tests/support/files.js";
import { findProgram, startListening } from "../../tests/support/processes.js";

const MODULES = "/usr/lib/nginx/modules";
const TEMPORARIES = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** `main` and `http` are directives for those places, and must listen on `port`. */
export async function startNginx(port, { main = "", http, folder = temporaryFolder() }) {
  writeFiles(folder, {
    "nginx.conf": `${main}
      daemon off;
      pid nginx.pid;
      pcre_jit on;
      events { worker_connections 4096; }
      http {
        access_log off;
        keepalive_requests 100000000;
        ${TEMPORARIES.map((name) => `${name}_temp_path ${name};`).join(" ")}
        ${http}
      }`,
  });
  const args = ["-p", folder, "-c", "nginx.conf", "-e", join(folder, "error.log")];
  return Object.assign(await startListening(port, findProgram("nginx"), args), { port });
}

/** Directives for `http` after which `proxy_pass http://site` leads to this port. */
export function upstream(port) {
  return `upstream site { server 127.0.0.1:${port}; keepalive 64; keepalive_requests 100000000; }
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $remote_addr;`;
}

/** Debian's settings and Core Rule Set, switched from logging to blocking, for requests only. */
export function modSecurity() {
  const folder = temporaryFolder({
    "rules.conf": `Include /etc/nginx/modsecurity.conf
      Include /etc/modsecurity/crs/crs-setup.conf
      Include /usr/share/modsecurity-crs/rules/*.conf
      SecRuleEngine On
      SecResponseBodyAccess Off
      SecAuditEngine Off
      SecAuditLog /dev/null
      SecStatusEngine Off\n`,
  });
  return {
    main: `load_module ${MODULES}/ndk_http_module.so;
      load_module ${MODULES}/ngx_http_modsecurity_module.so;`,
    http: `modsecurity on; modsecurity_rules_file ${folder}/rules.conf;`,
  };
}
