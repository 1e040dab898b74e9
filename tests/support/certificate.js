// Self-signed certificates for servers on loopback.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./files.js";
import { output } from "./processes.js";

/** Gives the paths `certificate` and `key`, and `pem` for Node's TLS options. */
export async function makeCertificate(name) {
  const folder = temporaryFolder();
  const [certificate, key] = [join(folder, "certificate.pem"), join(folder, "key.pem")];
  const kind = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" ");
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name}`];
  await output("openssl", [...kind, ...subject, "-out", certificate, "-keyout", key]);
  return { certificate, key, pem: { cert: readFileSync(certificate), key: readFileSync(key) } };
}
