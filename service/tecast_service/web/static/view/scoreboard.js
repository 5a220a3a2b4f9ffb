// How good the forecasts have been. Each row sets tecast beside another forecast on the same days.

/** @import { Comparison, Gain, Score, Skill } from "../answers.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Sample } from "./chart.js" */
import { isLoading } from "../loader.js";
import { DAY, dayOf, shortDay } from "../time.js";
import { html, nothing } from "../vendor/lit.js";
import { Chart, key } from "./chart.js";
import { counted, empty, fixed } from "./format.js";

/** @type {Record<string, string>} */
const NAMES = {
  model: "tecast",
  c1pg: "C1PG",
  persistence: "persistence",
  code: "CODE's forecasts",
  daily: "the daily run",
};
/** @type {Record<string, string>} */
const PENS = { model: "model", c1pg: "reference", persistence: "persistence" };
const LEAD_HOURS = [0, 2, 6];
const MOST_DATES = 4;

/** @param {Scene} scene */
export function scoreboard({ scores }) {
  const skill = scores?.data;
  const whyNone =
    !scores || skill
      ? "No day has been scored yet."
      : isLoading(scores)
        ? "Loading…"
        : "The scores could not be loaded.";
  return html`
    <section id="scoreboard" aria-labelledby="scoreboard-title">
      <h2 id="scoreboard-title">How good have the forecasts been?</h2>
      ${skill?.comparison ? compared(skill, skill.comparison) : empty(whyNone)}
      <p class="note">${skill?.notes.join(" ")}</p>
    </section>
  `;
}

/** @param {Skill} skill @param {Comparison} comparison */
function compared(skill, comparison) {
  const { gain, description, scores } = comparison;
  return html`
    <p id="headline" class=${toneOf(gain)}>
      <b>${change(gain.gain ?? 0)}</b> error than ${NAMES[gain.rival]}
      <small>(${gain.interval ? interval(gain.interval) : "too few days for an interval"})</small>
    </p>
    <p id="compared">${description}</p>
    <div class="beside">
      ${table("scores", ["On those days", "RMSE", "MAE"], scores.map(scoreRow))}
      ${dailyChart(skill.scores, comparison)}
    </div>
    ${inUse(skill)}
    <p class="note">
      Errors are in TECU, over the whole globe, against the maps observed later. RMSE is the root
      mean square error, which the percentages compare, and MAE is the mean absolute error.
    </p>
  `;
}

/** @param {Gain} row */
const toneOf = ({ gain }) => ((gain ?? 0) < 0 ? "worse" : "better");

/** A gain is a fall in the error. @param {number} gain */
const change = (gain) => `${fixed(100 * Math.abs(gain))}% ${gain < 0 ? "higher" : "lower"}`;

/** From the smaller change to the larger. @param {[number, number]} gains */
function interval([least, most]) {
  const [from, to] = (most < 0 ? [most, least] : [least, most]).map(change);
  return `95% interval: ${least < 0 && most >= 0 ? from : from.split(" ")[0]} to ${to}`;
}

/** @param {Score} score */
const scoreRow = ({ source, rmse, mae }) =>
  html`<tr><th>${NAMES[source]}</th><td>${fixed(rmse, 2)}</td><td>${fixed(mae, 2)}</td></tr>`;

/** @param {string} id @param {string[]} heads @param {unknown[]} rows */
const table = (id, heads, rows) => html`
  <div class="table">
    <table id=${id}>
      <thead><tr>${heads.map((head) => html`<th>${head}</th>`)}</tr></thead>
      <tbody>${rows}</tbody>
    </table>
  </div>
`;

/** What users were given at each hour, and what the updates added. @param {Skill} skill */
function inUse({ as_served, updates }) {
  const rows = [
    ...as_served
      .filter((row) => row.source === "model")
      .map((row) => gainRow("As served at each hour", row)),
    ...updates
      .filter((row) => LEAD_HOURS.includes(row.lead_hours))
      .map((row) =>
        gainRow(row.lead_hours ? `Updates ${row.lead_hours} h ahead` : "The analysis", row),
      ),
  ].filter(Boolean);
  return rows.length
    ? table("in-use", ["Other comparisons", "RMSE", "Theirs", "Ours is"], rows)
    : nothing;
}

/** @param {string} what @param {Gain} row */
function gainRow(what, row) {
  if (row.gain === null) return null;
  const days = `${counted(row.days, "day")}, ${[...new Set([row.start, row.end])].join(" to ")}`;
  return html`
    <tr>
      <th>
        ${what}, against ${NAMES[row.rival]}
        <small>${row.mode === "live" ? "Live" : "Hindcasts"}, ${days}</small>
      </th>
      <td>${fixed(row.model_rmse, 2)}</td><td>${fixed(row.rival_rmse, 2)}</td>
      <td class=${toneOf(row)}>${change(row.gain)}</td>
    </tr>
  `;
}

/**
 * The table's forecasts on the table's days.
 * @param {Score[]} byDay @param {Comparison} comparison
 */
function dailyChart(byDay, { scores, dates }) {
  const [first, last] = [Date.parse(dates[0]), Date.parse(dates[dates.length - 1])];
  const days = Array.from({ length: (last - first) / DAY + 1 }, (_, n) => first + n * DAY);
  const rows = byDay.filter((row) => row.lead_day === 1 && dates.includes(row.day ?? ""));
  const chart = new Chart(
    first - DAY / 2,
    last + DAY / 2,
    Math.max(...rows.map((row) => row.rmse)),
  );
  const marks = scores.map(({ source }) => {
    /** @type {Sample[]} */
    const samples = days.map((day) => [
      day,
      rows.find((row) => row.source === source && row.day === dayOf(day))?.rmse ?? null,
    ]);
    return [chart.line(PENS[source], samples), chart.dots(PENS[source], samples)];
  });
  const every = Math.ceil(days.length / MOST_DATES);
  const labelled = days.filter((_, n) => n % every === Math.floor((every - 1) / 2));
  return html`
    <figure id="daily">
      ${chart.draw(
        "RMSE of each day",
        labelled.map((day) => [day, shortDay(day)]),
        marks,
      )}
      ${key(scores.map(({ source }) => [PENS[source], NAMES[source]]))}
    </figure>
  `;
}
