// Choices that follow from the seed alone, so that every defence meets the same traffic.
import { createHash } from "node:crypto";

const SYLLABLES = "ba ko ri tu mel zan or pix dra vel nu sho gri fen at lum".split(" ");

/** An independent stream of choices for each list of labels. */
export function randomSource(...labels) {
  let drawn = 0;
  const next = () =>
    createHash("sha256").update(`${labels} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low, high) => low + next() * (high - low);
  const below = (count) => Math.floor(next() * count);
  const pick = (list) => list[below(list.length)];
  return {
    labels,
    between,
    below,
    pick,
    chance: (probability) => next() < probability,
    word: () => Array.from({ length: 2 + below(3) }, () => pick(SYLLABLES)).join(""),
    shuffle: (list) =>
      list
        .map((item) => [next(), item])
        .sort(([one], [other]) => one - other)
        .map(([, item]) => item),
    fork: (label) => randomSource(...labels, label),
  };
}
