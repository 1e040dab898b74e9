// A stock nginx with a config of the test's own.
import { temporaryFolder, writeFiles } from "./files.js";
import { findProgram, startListening } from "./processes.js";

const TEMPORARIES = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/**
 * `main` and `http` are directives for those places, and must listen on `port`. Its errors go to
 * `stderr`. Other options are start()'s.
 */
export async function startNginx(
  port,
  { main = "", http, folder = temporaryFolder(), ...options },
) {
  writeFiles(folder, {
    "nginx.conf": `${main}
      daemon off; pid nginx.pid; events {}
      http {
        ${TEMPORARIES.map((name) => `${name}_temp_path temp;`).join(" ")}
        ${http}
      }`,
  });
  const args = ["-e", "stderr", "-p", folder, "-c", "nginx.conf"];
  const nginx = await startListening(port, findProgram("nginx"), args, options);
  return Object.assign(nginx, { port, url: `http://127.0.0.1:${port}` });
}
