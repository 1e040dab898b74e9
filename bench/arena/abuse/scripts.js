// Scripted abuse. Each export takes a stage (see thread.js) and a plan, starts, and gives `{ stop }`.
import { readFileSync } from "node:fs";
import { startSwarm } from "../../../tests/support/swarm.js";
import { sleep } from "../../../tests/support/wait.js";
import { Bot, pathOf } from "./bot.js";
import { solveProof } from "./proof.js";

const BROWSER_CONNECTIONS = 6;
const CHECK_TRIES = 4;

/** Each `member(index)` sends about `requests` requests; together they keep to the plan's rate. */
function swarm({ rate }, requests, member) {
  return startSwarm(member, { rate: rate / requests, seconds: Infinity });
}

export function scanner(stage, plan) {
  const { random } = stage;
  const words = readFileSync(plan.wordList, "latin1").match(/^[\w.-]+$/gm);
  let bot;
  return swarm(plan, 1, (index) => {
    if (index % plan.requestsAnAddress === 0) {
      bot = new Bot(stage, plan);
    }
    return bot.attempt(`/${random.pick(words)}${random.pick(["", "/", ".php", ".bak", "/.env"])}`);
  });
}

export function scrapers(stage, plan) {
  return swarm(plan, 1, () => new Bot(stage, plan).attempt(stage.random.pick(stage.site.content)));
}

/** Replays Chromium's recorded visit for another page, whatever the answers. */
export function copycats(stage, plan) {
  const { site, recording, random } = stage;
  return swarm(plan, 1 + recording.parts.length, async () => {
    const bot = new Bot(stage, plan);
    bot.keepsConnections = true;
    const index = random.below(site.pages);
    const moved = (text) => text.replace(site.pageName(0), site.pageName(index));
    const referred = (headers) => ({ headers: { ...headers, Referer: moved(headers.Referer) } });
    const page = await bot.attempt(site.pagePath(index));
    const [, preload] = /<(\/[^>]*)>; rel=preload/.exec(page.header("Link")) ?? [];
    const loads = [
      ...(plan.preloads && preload ? [() => bot.send(preload, referred(recording.preload))] : []),
      ...recording.parts.map((part) => () => bot.attempt(moved(part.path), referred(part.headers))),
    ];
    const connection = async () => {
      while (loads.length > 0) {
        await loads.shift()();
      }
    };
    await Promise.all(Array.from({ length: BROWSER_CONNECTIONS }, connection));
    bot.leave();
    return page;
  });
}

/** Each way takes an answer and, if it is a check, gives what comes of trying to get past it. */
const WAYS = {
  async wait(bot, _, { text }, pause) {
    const [, seconds, url] = /http-equiv="refresh" content="(\d+);\s*url=([^"]+)"/.exec(text) ?? [];
    if (!url) {
      return undefined;
    }
    await pause(seconds);
    const answer = await bot.send(url.replaceAll("&amp;", "&"));
    return answer.status === 303 ? bot.send(pathOf(answer.header("Location"))) : answer;
  },

  async solve(bot, path, { text }, pause) {
    const [, token, bits] = /data-token="([^"]*)"\s+data-bits="(\d+)"/.exec(text) ?? [];
    if (!bits) {
      return undefined;
    }
    const proof = `${bot.stage.own}solve?token=${token}&nonce=${await solveProof(token, bits)}`;
    for (let tries = 0; tries < CHECK_TRIES; tries++) {
      const answer = await bot.send(proof);
      if (answer.status !== 429) {
        return bot.send(path);
      }
      await pause(answer.header("Retry-After"));
    }
    return undefined;
  },
};

/** Members that get past a check by `plan.way`, and take `plan.pages` pages. */
export function persisters(stage, plan) {
  const { site, random } = stage;
  const pause = (seconds) => sleep(seconds * 1000);
  const members = swarm(plan, plan.pages, async () => {
    const bot = new Bot(stage, plan);
    bot.keepsCookies = !plan.cookieless;
    const paths = Array.from({ length: plan.pages }, () => site.pagePath(random.below(site.pages)));
    for (const path of paths) {
      let answer = await bot.attempt(path);
      for (let tries = 0; answer && tries < CHECK_TRIES; tries++) {
        answer = await WAYS[plan.way](bot, path, answer, pause);
      }
    }
    return {};
  });
  // Those that are still waiting end with the thread.
  return { stop: () => void members.stop() };
}

/** Guesses passwords or posts spam, from one address or from a new one each time. */
export function writers(stage, plan) {
  const only = new Bot(stage, plan);
  return swarm(plan, 1, async () => {
    const bot = plan.spread ? new Bot(stage, plan) : only;
    const { form, path, ...content } = stage.site[plan.write](stage.random);
    if (plan.loadsForm) {
      await bot.attempt(form);
    }
    return bot.attempt(path, content);
  });
}
