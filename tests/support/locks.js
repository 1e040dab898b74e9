// Another program that keeps a store locked.
import { spawn } from "node:child_process";
import { once } from "node:events";

/** Takes the store's write lock, and gives the function that releases it. */
export async function holdLock(t, store) {
  const holder = spawn("sqlite3", ["-cmd", ".timeout 5000", store]);
  const release = () => holder.stdin.end();
  t.after(release);
  holder.stdin.write("BEGIN IMMEDIATE; SELECT 1;\n");
  await once(holder.stdout, "data");
  return release;
}
