// `portreeve serve` for the length of one test.
import { startServe } from "./portreeve.js";

export async function serveDuring(t, options) {
  const server = await startServe(options);
  t.after(() => server.stop());
  return server;
}
