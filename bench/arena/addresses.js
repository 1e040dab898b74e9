// Source addresses. People, tools and abusers all draw from one sequence, which is scattered over
// 127/8, so that the network tells nothing.
import { isMainThread, workerData } from "node:worker_threads";

const NETWORKS = 254 * 256;
const HOSTS = 254;
/** Coprime to NETWORKS * HOSTS, so that no address comes twice. */
const STRIDE = 10_288_003;

/** How many have been drawn. Other threads get it in `workerData`. */
export const drawn = isMainThread ? new Uint32Array(new SharedArrayBuffer(4)) : workerData.drawn;

export function drawAddress() {
  const place = (Atomics.add(drawn, 0, 1) * STRIDE) % (NETWORKS * HOSTS);
  const network = Math.floor(place / HOSTS);
  return `127.${1 + (network >> 8)}.${network & 255}.${1 + (place % HOSTS)}`;
}
