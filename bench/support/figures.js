// Summaries of repeated measurements, and the Markdown that shows them.
export const sorted = (values) => [...values].sort((one, other) => one - other);
export const median = (values) => sorted(values)[Math.floor(values.length / 2)];
export const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
export const marked = (text, met) => (met ? text : `${text} ✗`);

/** Gives the results of that many calls, one after another. */
export async function repeat(times, measure) {
  const results = [];
  while (results.length < times) {
    results.push(await measure());
  }
  return results;
}

export const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

export function printHead(cells) {
  console.log();
  printRow(cells);
  printRow(cells.map(() => "---"));
}
