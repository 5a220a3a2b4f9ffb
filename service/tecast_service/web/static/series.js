// The values at one place, a row for each time.

/** @import { Kind, Point } from "./answers.js" */
import { memoized } from "./memo.js";

/** @typedef {ReturnType<typeof rows>[number]} Row */

/** @type {Record<Kind, {part: string, name: string}>} */
export const KINDS = {
  final: { part: "Observed", name: "Observed, final maps" },
  rapid: { part: "Observed", name: "Observed, rapid maps" },
  analysis: { part: "Analysis", name: "Analysis of real-time maps" },
  forecast: { part: "Forecast", name: "Forecast" },
};

/** @param {Point} best @param {Point | undefined} daily The daily run at the same times. */
function rows(best, daily) {
  return best.times.map((at, i) => {
    const [kind, vtec, forecast] = [best.kind[i], best.vtec[i], daily?.vtec[i] ?? null];
    const isObserved = KINDS[kind]?.part === "Observed";
    return {
      time: Date.parse(at),
      kind,
      vtec,
      rms: best.rms[i],
      median: best.median[i],
      departure: best.departure[i],
      unusual: best.unusual[i],
      forecast,
      error: isObserved && forecast !== null && vtec !== null ? forecast - vtec : null,
      run: isObserved ? undefined : best.runs.at(-1),
    };
  });
}

export const rowsOf = memoized(rows);

/**
 * The stretches of one kind, each reaching to the next.
 * @param {Row[]} rows @param {number} step
 */
export function partsOf(rows, step) {
  /** @type {{kind: Kind, start: number, end: number}[]} */
  const parts = [];
  for (const { kind, time } of rows.filter((row) => row.kind)) {
    const last = parts.at(-1);
    if (last?.kind === kind && last.end === time) last.end = time + step;
    else parts.push({ kind, start: time, end: time + step });
  }
  return parts;
}

/** The row of the time shown. @param {import("./scene.js").Scene} scene */
export function rowShown({ minutes, timeline, time }) {
  return [...(minutes?.rows ?? []), ...timeline.rows].find((row) => row.time === time);
}
