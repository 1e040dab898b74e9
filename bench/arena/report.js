// The results as one Markdown table, and the cells behind each goal that a defence missed.
import { DEFENCES } from "./defences/index.js";
import { sections } from "./score.js";

const line = (entries) => `| ${entries.join(" | ")} |`;
const finished = (cells, defence) =>
  cells.filter((cell) => !cell.error && (!defence || cell.defence === defence));

/** Flags that run a cell again. */
export function flagsOf({ seed, scenario, site, defence }) {
  return `--seed ${seed} --scenarios ${scenario} --sites ${site} --defences ${defence}`;
}

export function table(cells) {
  const defences = Object.keys(DEFENCES).filter((name) => finished(cells, name).length > 0);
  const head = ["", "At most", ...defences.map((name) => DEFENCES[name].title)];
  const lines = [line(head), line(head.map(() => "---"))];
  for (const { title, rows } of sections(finished(cells))) {
    lines.push(line(head.map((_, index) => (index === 0 ? `**${title}**` : ""))));
    for (const row of rows) {
      const figures = defences.map((name) => row.figure(finished(cells, name)));
      const texts = figures.map((figure) =>
        figure ? `${figure.text}${figure.missed ? " ✗" : ""}` : "–",
      );
      if (figures.some(Boolean)) {
        lines.push(line([row.title, row.goal, ...texts]));
      }
    }
  }
  return lines.join("\n");
}

export function misses(cells, defence) {
  return sections(finished(cells))
    .flatMap(({ rows }) => rows)
    .flatMap(({ title, figure }) => {
      const { missed, causes } = figure(finished(cells, defence)) ?? {};
      return (missed ? causes : []).map(
        ({ cell, ...details }) =>
          `${title}: ${flagsOf(cell)}\n  plan ${JSON.stringify(cell.plan)}\n  seen ${JSON.stringify(details)}`,
      );
    });
}
