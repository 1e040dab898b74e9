// Requests by policy as stacked bars. The legend reads out the bar under the pointer or keys.
import { byId, html, show, svg } from "./dom.js";
import { POLICIES, figure, sum } from "./parts.js";

/** @typedef {{ step: number, times: number[], counters: Record<string, number[]> }} Traffic */

const PREFIX = "requests.";
const BAR_PIXELS_LEAST = 5;
const LABEL_PIXELS = 80;
const LABEL_MINUTES = [0.5, 1, 5, 10, 20, 60, 180, 360, 720, 1440, 2880];
const PLOT = { top: 22, height: 150, bottom: 22 };

const chart = byId("chart");
/** @type {Traffic} */
let traffic = { step: 60, times: [], counters: {} };
/** @type {number | undefined} */
let pointed;
let barCount = 0;

/** @param {Traffic} source */
export function policiesIn({ counters }) {
  const counted = Object.keys(counters).filter((name) => name.startsWith(PREFIX));
  return [...new Set([...POLICIES, ...counted.map((name) => name.slice(PREFIX.length))])];
}

/**
 * Joins steps until the bars are wide enough to see.
 * @param {number} width
 */
function gather(width) {
  const needed = (traffic.times.length * BAR_PIXELS_LEAST) / width;
  const joined = [1, 2, 3, 4, 5, 6].find((count) => count >= needed) ?? 10;
  const policies = policiesIn(traffic);
  const bars = [];
  for (let first = 0; first < traffic.times.length; first += joined) {
    const counts = policies.map((policy) =>
      sum(traffic.counters[PREFIX + policy]?.slice(first, first + joined)),
    );
    bars.push({ time: traffic.times[first], counts });
  }
  return { policies, bars, seconds: joined * traffic.step };
}

/** @param {number} most */
function roundUp(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 10)));
  return unit * ([1, 2, 3, 4, 6, 8].find((digit) => digit * unit >= most) ?? 10);
}

/** @param {number} time in Unix seconds */
function clock(time) {
  return new Date(time * 1000).toLocaleString([], {
    weekday: traffic.step * traffic.times.length > 86_400 ? "short" : undefined,
    hour: "2-digit",
    minute: "2-digit",
    second: traffic.step < 60 ? "2-digit" : undefined,
    hourCycle: "h23",
  });
}

/**
 * Round local times, clear of each other and of the edges.
 * @param {number} first
 * @param {number} span in seconds, as is `first`
 * @param {number} width
 */
function timeLabels(first, span, width) {
  const scale = width / span;
  const every =
    60 * (LABEL_MINUTES.find((minutes) => minutes * 60 * scale >= LABEL_PIXELS) ?? span);
  const local = first - 60 * new Date().getTimezoneOffset();
  return Array.from(
    { length: Math.ceil(span / every) + 1 },
    (_, index) => index * every - (local % every),
  )
    .map((offset) => ({ x: offset * scale, time: first + offset }))
    .filter(({ x }) => x > LABEL_PIXELS / 2 && x < width - LABEL_PIXELS);
}

/**
 * @param {ReturnType<typeof gather>} series
 * @param {number} width
 */
function plot({ policies, bars, seconds }, width) {
  const most = roundUp(Math.max(...bars.map(({ counts }) => sum(counts))));
  const slot = width / bars.length;
  const base = PLOT.top + PLOT.height;
  const level = (/** @type {number} */ count) => base - (count / most) * PLOT.height;
  const stacks = bars.map(({ counts }, index) => {
    const blocks = counts.map((count, layer) => {
      const height = Math.max(base - level(count), 1);
      const y = level(sum(counts.slice(0, layer))) - height;
      const box = { x: slot * (index + 0.1), width: slot * 0.8, y, height };
      return count > 0 && svg("rect", { ...box, "data-tone": policies[layer] });
    });
    return svg("g", { opacity: (pointed ?? index) === index ? 1 : 0.45 }, blocks);
  });
  const period = seconds < 60 ? `${seconds} s` : `${seconds / 60} min`;
  return svg(
    "svg",
    { width: "100%", height: base + PLOT.bottom },
    [0, most / 2, most].map((count) =>
      svg("line", { x2: width, y1: level(count), y2: level(count) }),
    ),
    stacks,
    svg("text", { y: level(most) - 6 }, `${figure(most)} requests in ${period}`),
    svg("text", { y: level(most / 2) - 6 }, figure(most / 2)),
    timeLabels(bars[0].time, bars.length * seconds, width).map(({ x, time }) =>
      svg("text", { x, y: base + 17, "text-anchor": "middle" }, clock(time)),
    ),
    svg("text", { x: width, y: base + 17, "text-anchor": "end" }, "now"),
  );
}

function draw() {
  const width = chart.clientWidth;
  if (width === 0 || traffic.times.length === 0) {
    return;
  }
  const series = gather(width);
  const bar = series.bars[pointed ?? -1];
  const entries = series.policies.map((policy, layer) => {
    const count = sum((bar ? [bar] : series.bars).map(({ counts }) => counts[layer]));
    return html("span.key", { "data-tone": policy }, `${policy} `, html("b", {}, figure(count)));
  });
  barCount = series.bars.length;
  show("chart", plot(series, width));
  show("legend", entries, bar && html("span.faint", {}, `at ${clock(bar.time)}`));
}

/** @param {number} [index] */
function point(index) {
  pointed = index === undefined ? index : Math.max(0, Math.min(index, barCount - 1));
  draw();
}

/** @param {Traffic} latest */
export function showChart(latest) {
  traffic = latest;
  draw();
}

/** @param {PointerEvent} event */
function follow({ clientX }) {
  const { left, width } = chart.getBoundingClientRect();
  point(Math.floor(((clientX - left) / width) * barCount));
}

chart.onpointermove = chart.onpointerdown = follow;
chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || point());
chart.addEventListener("blur", () => {
  byId("legend").ariaLive = "off";
  point();
});
chart.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1, Home: -barCount, End: barCount }[event.key];
  if (move) {
    event.preventDefault();
    byId("legend").ariaLive = "polite";
    point((pointed ?? barCount) + move);
  }
});
new ResizeObserver(draw).observe(chart);
