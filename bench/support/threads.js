// The scheduler counts time and sets priority by thread, not by process.
import { readdirSync } from "node:fs";

/** The ids of a process's threads; none if it has just ended. */
export function threadsOf(pid) {
  try {
    return readdirSync(`/proc/${pid}/task`).map(Number);
  } catch {
    return [];
  }
}
