// A person in a real browser, and what became of their visit.
import { sleep } from "../../../tests/support/wait.js";
import { clientAddress } from "../ledger.js";

/** A person waits this long for a page before reloading it, and gives up after the last try. */
const PATIENCE_MS = 20_000;
const TRIES = 3;

export class Person {
  exchanges = [];
  forms = [];

  constructor(cell, browser) {
    this.cell = cell;
    this.address = cell.honestAddress();
    this.browser = browser;
  }

  /** Runs `steps(person)`, and returns what the person met on the way. */
  async visit(steps) {
    const route = this.cell.route((exchange) => {
      this.exchanges.push(exchange);
      return this.address;
    });
    let failure;
    await this.cell.arena.browsers.withTab(this.browser, route, async (page) => {
      this.page = page;
      page.setDefaultTimeout(PATIENCE_MS);
      await steps(this).catch((error) => (failure = error.message.split("\n")[0]));
    });
    return this.#outcome(failure);
  }

  async open(index, referer) {
    const { site } = this.cell;
    await this.#reach(site.pagePath(index), site.pageShown(index), referer);
    this.reading = index;
  }

  async followLink() {
    const { site } = this.cell;
    const next = (this.reading + 1) % site.pages;
    await this.page.click(site.linkTo(next), { noWaitAfter: true, force: true });
    await this.#see(site.pageShown(next), site.pagePath(next), TRIES);
    this.reading = next;
  }

  /** Fills in one of the site's forms and sends it, once. */
  async send(form, typingMs) {
    await this.#reach(form.path, form.button, this.page.url());
    for (const [field, text] of Object.entries(form.fields)) {
      await this.page.fill(field, text);
    }
    await sleep(typingMs);
    await this.page.click(form.button, { noWaitAfter: true });
    this.forms.push(form);
    // Whether the form was lost is for the site's log to say.
    await this.page
      .waitForSelector(form.done, { state: "attached", timeout: TRIES * PATIENCE_MS })
      .catch(() => {});
  }

  async #reach(path, selector, referer) {
    await this.#go(path, referer);
    await this.#see(selector, path, TRIES);
  }

  /** A refusal or a check can cut a navigation short; what counts is whether the page shows. */
  #go(path, referer) {
    return this.page.goto(this.cell.url + path, { waitUntil: "commit", referer }).catch(() => {});
  }

  async #see(selector, path, tries) {
    try {
      await this.page.waitForSelector(selector, { state: "attached" });
      await this.page.waitForLoadState("load");
    } catch (error) {
      if (tries === 1) {
        throw error;
      }
      await this.#go(path);
      await this.#see(selector, path, tries - 1);
    }
  }

  /** A check lasts from a withheld page until the browser asks for one that it gets. */
  #checks(refusals) {
    const checks = [];
    for (const { asked, answered, decision, status, url } of refusals.filter(
      (each) => each.navigation,
    )) {
      if (checks.length === 0 || asked > checks.at(-1).ended) {
        const next = this.exchanges.find(
          (each) => each.navigation && each.fromSite && each.asked >= answered,
        );
        checks.push({
          time: asked,
          answered,
          ended: next?.asked ?? Infinity,
          decision,
          status,
          url,
        });
      }
    }
    return checks.map(({ answered, ended, ...check }) => ({
      ...check,
      seconds: ended === Infinity ? null : (ended - answered) / 1000,
    }));
  }

  #timesReceived({ target, typed }) {
    const encoded = new URLSearchParams({ typed }).toString().slice("typed=".length);
    return this.cell.origin.requests.filter(
      (request) =>
        clientAddress(request) === this.address &&
        request.url.startsWith(target) &&
        (request.body.includes(typed) || request.body.includes(encoded)),
    ).length;
  }

  #outcome(failure) {
    const asked = this.exchanges.filter(
      ({ url }) => !this.cell.isDefences(url) && url !== "/favicon.ico",
    );
    // A 307 is followed at once and unseen.
    const refusals = asked.filter(({ status, refused }) => refused && status !== 307);
    return {
      browser: this.browser,
      first: asked[0]?.asked,
      last: asked.at(-1)?.asked,
      requests: asked.length,
      checks: this.#checks(refusals),
      partsRefused: refusals
        .filter(({ navigation }) => !navigation)
        .map(({ url, status }) => `${status} ${url}`),
      forms: this.forms.map((form) => this.#timesReceived(form)),
      lockedOut: failure !== undefined && refusals.length > 0,
      // A visit that failed though nothing was refused is the arena's fault, and is reported as one.
      fault: refusals.length === 0 ? failure : undefined,
    };
  }
}
