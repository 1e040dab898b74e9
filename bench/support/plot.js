// Draws line plots as one self-contained SVG, for the figures in docs/.
//
// plot({ columns, panels: [{ title, x: axis, y: axis, series: [{ name, points, dashed }] }] })
// An axis is { label, log, min, max }, all optional, and a point is [x, y]. Series of one name
// share a colour and an entry in the legend. Points that a log axis cannot show are left out.

const PANEL = { width: 340, height: 280, left: 58, right: 18, top: 32, bottom: 46 };
const LEGEND = { rowHeight: 20, sample: 22, characterWidth: 7.6, gap: 20 };
// Okabe and Ito's palette, which stays distinct to the colour-blind.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#888"];
const LINEAR_TICKS = 5;

const escape = (raw) => String(raw).replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);
const round = (value) => Math.round(value * 10) / 10;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function text(x, y, content, attributes = "") {
  return `<text x="${round(x)}" y="${round(y)}" ${attributes}>${escape(content)}</text>`;
}

function path(points, attributes) {
  return `<path d="M${points.map((point) => point.map(round)).join(" ")}" ${attributes}/>`;
}

function tickStep(span) {
  const power = 10 ** Math.floor(Math.log10(span / LINEAR_TICKS));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= LINEAR_TICKS);
}

// Maps values to pixels between `from` and `to`. Open ends are widened to the next tick.
function scale({ log, min, max }, values, from, to) {
  const forward = log ? Math.log10 : (value) => value;
  const least = forward(min ?? Math.min(...values));
  const greatest = forward(max ?? Math.max(...values));
  const most = greatest > least ? greatest : least + 1;
  const step = log ? 1 : tickStep(most - least);
  const start = min === undefined ? Math.floor(least / step) * step : least;
  const end = max === undefined ? Math.ceil(most / step) * step : most;
  const ticks = [];
  for (let i = Math.ceil(start / step - 1e-9); i <= end / step + 1e-9; i++) {
    ticks.push(log ? 10 ** i : i * step + 0);
  }
  return { ticks, at: (value) => from + ((forward(value) - start) / (end - start)) * (to - from) };
}

function stroke({ name, dashed }, names) {
  const colour = COLOURS[names.indexOf(name) % COLOURS.length];
  return `stroke="${colour}" stroke-width="1.8"${dashed ? ' stroke-dasharray="5 3"' : ""}`;
}

function drawPanel({ title = "", x = {}, y = {}, series }, names) {
  const { width, height, left, top } = PANEL;
  const [right, bottom] = [width - PANEL.right, height - PANEL.bottom];
  const fits = (axis, value) => Number.isFinite(value) && (!axis.log || value > 0);
  const lines = series.map(({ points }) => points.filter(([a, b]) => fits(x, a) && fits(y, b)));
  const values = (index) => lines.flat().map((point) => point[index]);
  if (values(0).length === 0) {
    throw new Error(`The panel "${title}" has no point to draw`);
  }
  const across = scale(x, values(0), left, right);
  const up = scale(y, values(1), bottom, top);
  const grid = (move) => `<path d="M${move}" stroke="#ddd"/>`;
  const [innerWidth, innerHeight] = [right - left, bottom - top];
  const box = `x="${left}" y="${top}" width="${innerWidth}" height="${innerHeight}"`;
  const pixels = (line) => line.map(([a, b]) => [across.at(a), up.at(b)]);
  return [
    text((left + right) / 2, top - 12, title, 'font-weight="bold"'),
    text((left + right) / 2, height - 10, x.label ?? ""),
    text(-(top + bottom) / 2, 16, y.label ?? "", 'transform="rotate(-90)"'),
    ...across.ticks.flatMap((tick) => [
      grid(`${round(across.at(tick))},${top}V${bottom}`),
      text(across.at(tick), bottom + 16, compact.format(tick)),
    ]),
    ...up.ticks.flatMap((tick) => [
      grid(`${left},${round(up.at(tick))}H${right}`),
      text(left - 6, up.at(tick) + 4, compact.format(tick), 'text-anchor="end"'),
    ]),
    `<rect ${box} fill="none" stroke="#666"/>`,
    // A nested viewport clips what lies beyond a fixed end of an axis.
    `<svg ${box} viewBox="${left} ${top} ${innerWidth} ${innerHeight}" fill="none">`,
    ...lines.flatMap((line, i) =>
      line.length ? path(pixels(line), stroke(series[i], names)) : [],
    ),
    "</svg>",
  ];
}

function drawLegend(series, names, width, top) {
  let [x, y] = [PANEL.left, top + LEGEND.rowHeight / 2];
  const parts = names.flatMap((name) => {
    const length = LEGEND.sample + name.length * LEGEND.characterWidth + LEGEND.gap;
    if (x + length > width) {
      [x, y] = [PANEL.left, y + LEGEND.rowHeight];
    }
    const first = series.find((each) => each.name === name);
    const entry = [
      `<path d="M${round(x)},${y}h${LEGEND.sample}" ${stroke(first, names)}/>`,
      text(x + LEGEND.sample + 5, y + 4, name, 'text-anchor="start"'),
    ];
    x += length;
    return entry;
  });
  return { parts, bottom: y + LEGEND.rowHeight };
}

export function plot({ panels, columns = panels.length }) {
  const series = panels.flatMap((panel) => panel.series);
  const names = [...new Set(series.map(({ name }) => name))];
  const width = columns * PANEL.width;
  const legend = drawLegend(
    series,
    names,
    width,
    Math.ceil(panels.length / columns) * PANEL.height,
  );
  const corner = (i) => [(i % columns) * PANEL.width, Math.floor(i / columns) * PANEL.height];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${legend.bottom}"`,
    ` viewBox="0 0 ${width} ${legend.bottom}" font-family="sans-serif" font-size="12"`,
    ' text-anchor="middle" fill="#222">',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...panels.flatMap((panel, i) => [
      `<g transform="translate(${corner(i)})">`,
      ...drawPanel(panel, names),
      "</g>",
    ]),
    ...legend.parts,
    "</svg>\n",
  ].join("\n");
}
