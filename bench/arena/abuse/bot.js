// One scripted abuser: an address, a disguise and a cookie jar.
import { request } from "../../../tests/support/client.js";
import { DISGUISES } from "./disguises.js";

export class Bot {
  keepsCookies = true;
  /** Set it to reuse connections. */
  agent = false;
  #cookies = new Map();

  constructor(cell, plan, random) {
    this.cell = cell;
    this.address = cell.ledger.newAbuser();
    this.headers = DISGUISES[plan.disguise](cell, plan, random);
  }

  /** A request for the site, which the ledger counts. As libraries do, it follows a 307. */
  async attempt(path, options = {}) {
    this.cell.ledger.attempt(this.address, options.body ? "POST" : "GET", path);
    const response = await this.send(path, options).catch((error) => {
      this.cell.ledger.unanswered++;
      throw error;
    });
    return response.status === 307
      ? this.send(this.cell.pathOf(response.headers.location), options)
      : response;
  }

  async send(path, { body, type, headers = this.headers(Boolean(body)) } = {}) {
    const cookie = [...this.#cookies.values()].join("; ") || undefined;
    const content = body && {
      "Content-Type": type,
      "Content-Length": String(Buffer.byteLength(body)),
    };
    const response = await request(`http://127.0.0.1:${this.cell.defence.port}${path}`, {
      method: body ? "POST" : "GET",
      headers: { Host: this.cell.host, ...headers, ...content, Cookie: cookie },
      body,
      from: this.address,
      agent: this.agent,
    });
    for (const line of (this.keepsCookies && response.headers["set-cookie"]) || []) {
      const [pair, name] = /^([^=]*)[^;]*/.exec(line);
      this.#cookies.set(name, pair);
    }
    return response;
  }
}
