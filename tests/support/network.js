// Ports and client addresses, all on loopback.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Makes a server listen on 127.0.0.1 and returns its port. */
export async function listen(server, port = 0) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server.address().port;
}

/** A port below the kernel's own range, so that no client socket takes it before its server does. */
export async function freePort() {
  for (;;) {
    const server = createServer();
    try {
      const port = await listen(server, randomInt(10_000, 32_768));
      await once(server.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") {
        throw error;
      }
    }
  }
}

export function accepts(port) {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => {
      socket.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}

let addressesGiven = 0;

/** An address in 127/8 that this program has not used, scattered over many networks. */
export function newAddress() {
  const index = addressesGiven++;
  const network = (index * 7919) % (250 * 256);
  const host = 2 + ((index + Math.floor(index / (250 * 256))) % 250);
  return `127.${1 + (network >> 8)}.${network & 255}.${host}`;
}

/**
 * Gives any program a client address of its own: connections to the relay's `url` reach the
 * server at `target` from `from`, byte for byte. `move()` changes the address, and
 * reconnects to what is by then its `target`.
 */
export async function startRelay(target, from = newAddress()) {
  const { protocol } = new URL(target);
  const sockets = new Set();
  const disconnect = () => sockets.forEach((socket) => socket.destroy());
  const relay = { from, target };
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const options = { localAddress: relay.from, allowHalfOpen: true, noDelay: true };
    const far = connect({ host: "127.0.0.1", port: new URL(relay.target).port, ...options });
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(one);
      one.on("error", () => other.destroy()).on("close", () => sockets.delete(one));
      one.pipe(other);
    }
  }).unref();
  relay.port = await listen(server);
  relay.url = `${protocol}//127.0.0.1:${relay.port}`;
  relay.move = (address = newAddress()) => {
    relay.from = address;
    disconnect();
  };
  relay.stop = () => {
    server.close();
    disconnect();
  };
  return relay;
}
