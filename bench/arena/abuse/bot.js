// One scripted abuser: an address, a disguise and a cookie jar.
//
// It speaks HTTP over bare sockets, at a fraction of what node:http costs. Every answer in the arena
// states its length.
import { connect } from "node:net";
import { drawAddress } from "../addresses.js";
import { DISGUISES } from "./disguises.js";

const TIMEOUT_MS = 60_000;

export const pathOf = (location) => location.replace(/^http:\/\/[^/]+/, "");

/** Gives `{ status, head, text, header(name) }`. */
function exchange(socket, request) {
  return new Promise((resolve, reject) => {
    let received = "";
    const onClose = () => reject(new Error("The connection closed early"));
    const onData = (chunk) => {
      received += chunk;
      const head = received.slice(0, received.indexOf("\r\n\r\n") + 4);
      const header = (name) => new RegExp(`^${name}: (.*)`, "im").exec(head)?.[1];
      if (
        head.length > 4 &&
        received.length >= head.length + Number(header("Content-Length") ?? 0)
      ) {
        socket.off("data", onData).off("close", onClose);
        resolve({
          status: Number(head.slice(9, 12)),
          head,
          header,
          text: received.slice(head.length),
        });
      }
    };
    socket.on("data", onData).on("close", onClose).write(request);
  });
}

export class Bot {
  keepsCookies = true;
  /** If so, call `leave()` in the end. */
  keepsConnections = false;
  address = drawAddress();
  #cookies = new Map();
  #idle = [];

  constructor(stage, plan) {
    this.stage = stage;
    this.headers = DISGUISES[plan.disguise](stage, plan);
  }

  /** A request for the site, which the ledger counts. As libraries do, it follows a 307. */
  async attempt(path, options = {}) {
    const { log } = this.stage;
    log.attempts.push([this.address, options.body ? "POST" : "GET", path, Date.now()]);
    const answer = await this.send(path, options).catch((error) => {
      log.unanswered++;
      throw error;
    });
    log.unanswered += Number(answer.status >= 500);
    return answer.status === 307 ? this.send(pathOf(answer.header("Location")), options) : answer;
  }

  async send(path, { body = "", type, headers = this.headers(body !== "") } = {}) {
    const lines = Object.entries({
      Host: this.stage.host,
      ...headers,
      ...(body && { "Content-Type": type, "Content-Length": Buffer.byteLength(body) }),
      Cookie: [...this.#cookies.values()].join("; "),
    }).map(([name, value]) => (value ? `${name}: ${value}\r\n` : ""));
    const socket = this.#idle.pop() ?? this.#connect();
    const answer = await exchange(
      socket,
      `${body ? "POST" : "GET"} ${path} HTTP/1.1\r\n${lines.join("")}\r\n${body}`,
    );
    if (this.keepsConnections && answer.header("Connection") !== "close") {
      this.#idle.push(socket);
    } else {
      socket.destroy();
    }
    if (this.keepsCookies) {
      for (const [, pair, name] of answer.head.matchAll(/^set-cookie: (([^=]*)[^;\r]*)/gim)) {
        this.#cookies.set(name, pair);
      }
    }
    return answer;
  }

  leave() {
    this.#idle.forEach((socket) => socket.destroy());
  }

  #connect() {
    const socket = connect({
      host: "127.0.0.1",
      port: this.stage.port,
      localAddress: this.address,
    });
    return socket
      .setEncoding("latin1")
      .setTimeout(TIMEOUT_MS, () => socket.destroy())
      .on("error", () => {});
  }
}
