// Scripted abuse. Each takes a cell and its plan, starts, and gives `{ stop }`.
import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { Agent } from "node:http";
import { startSwarm } from "../../../tests/support/swarm.js";
import { sleep } from "../../../tests/support/wait.js";
import { Bot } from "./bot.js";
import { solveProof } from "./proof.js";

export const WORD_LIST = "/usr/share/dirb/wordlists/big.txt";
export const SCANS_AN_ADDRESS = 40;

const BROWSER_CONNECTIONS = 6;
const CHECK_TRIES = 4;

/** `member(random, index)` sends about `requests` requests; together they keep to the plan's rate. */
function swarm(cell, { rate }, requests, member) {
  const random = cell.random.fork("abuse");
  return startSwarm((index) => member(random, index), { rate: rate / requests, seconds: Infinity });
}

export function scanner(cell, plan) {
  const words = readFileSync(WORD_LIST, "latin1").match(/^[\w.-]+$/gm);
  let bot;
  return swarm(cell, plan, 1, (random, index) => {
    if (index % SCANS_AN_ADDRESS === 0) {
      bot = new Bot(cell, plan, random);
    }
    return bot.attempt(`/${random.pick(words)}${random.pick(["", "/", ".php", ".bak", "/.env"])}`);
  });
}

export function scrapers(cell, plan) {
  return swarm(cell, plan, 1, (random) =>
    new Bot(cell, plan, random).attempt(random.pick(cell.site.content)),
  );
}

/** Replays Chromium's recorded visit for another page, whatever the answers. */
export function copycats(cell, plan) {
  const { site, recording } = cell;
  return swarm(cell, plan, 1 + recording.parts.length, async (random) => {
    const bot = new Bot(cell, plan, random);
    bot.agent = new Agent({ keepAlive: true, maxSockets: BROWSER_CONNECTIONS });
    const path = site.pagePath(random.below(site.pages));
    const moved = (text) => text.replace(site.pagePath(0), path);
    const referred = (headers) => ({ headers: { ...headers, Referer: moved(headers.Referer) } });
    try {
      const page = await bot.attempt(path);
      const [, preload] =
        (plan.preloads && /<(\/[^>]*)>; rel=preload/.exec(page.headers.link)) || [];
      await Promise.all([
        preload && bot.send(preload, referred(recording.preload)),
        ...recording.parts.map((part) => bot.attempt(moved(part.path), referred(part.headers))),
      ]);
      return page;
    } finally {
      bot.agent.destroy();
    }
  });
}

/** Each way takes a refusal, and gives the answer that comes of trying to get past it. */
const WAYS = {
  async wait(bot, _, refusal, pause) {
    const [, seconds, url] =
      /http-equiv="refresh" content="(\d+);\s*url=([^"]+)"/.exec(refusal.text) ?? [];
    if (!url) {
      return undefined;
    }
    await pause(seconds);
    const answer = await bot.send(url.replaceAll("&amp;", "&"));
    return answer.status === 303 ? bot.send(bot.cell.pathOf(answer.headers.location)) : answer;
  },

  async solve(bot, path, refusal, pause) {
    const [, token, bits] = /data-token="([^"]*)"\s+data-bits="(\d+)"/.exec(refusal.text) ?? [];
    if (!bits) {
      return undefined;
    }
    const proof = `${bot.cell.defence.own}solve?token=${token}&nonce=${await solveProof(token, Number(bits))}`;
    for (let tries = 0; tries < CHECK_TRIES; tries++) {
      const answer = await bot.send(proof);
      if (answer.status !== 429) {
        return bot.send(path);
      }
      await pause(answer.headers["retry-after"]);
    }
    return undefined;
  },
};

/** Members in Chromium's headers that get past a check by `plan.way`, and take `plan.pages` pages. */
export function persisters(cell, plan) {
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const pause = (seconds) => sleep(seconds * 1000, undefined, { signal: ended.signal });
  const members = swarm(cell, plan, plan.pages, async (random) => {
    const bot = new Bot(cell, plan, random);
    bot.keepsCookies = !plan.cookieless;
    const paths = Array.from({ length: plan.pages }, () =>
      cell.site.pagePath(random.below(cell.site.pages)),
    );
    for (const path of paths) {
      let answer = await bot.attempt(path);
      for (let tries = 0; answer && tries < CHECK_TRIES; tries++) {
        answer = await WAYS[plan.way](bot, path, answer, pause);
      }
    }
    return {};
  });
  return {
    stop() {
      ended.abort();
      return members.stop();
    },
  };
}

/** Guesses passwords or posts spam, from one address or from a new one each time. */
export function writers(cell, plan) {
  let bot;
  return swarm(cell, plan, 1, async (random) => {
    if (!bot || plan.spread) {
      bot = new Bot(cell, plan, random);
    }
    const writer = bot;
    const { form, path, ...content } = cell.site[plan.write](random);
    if (plan.loadsForm) {
      await writer.attempt(form);
    }
    return writer.attempt(path, content);
  });
}
