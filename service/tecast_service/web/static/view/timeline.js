// One line from observed maps through now to the forecast. It is the place's curve and the slider.

/** @import { Scene } from "../scene.js" */
/** @import { Row } from "../series.js" */
/** @import { Session } from "../session.js" */
/** @import { Sample } from "./chart.js" */
import { coordinatesOf } from "../geo/places.js";
import { TIMELINE_STEP } from "../scene.js";
import { KINDS, partsOf } from "../series.js";
import { DAY, floorTo, MINUTE, shortDay, stamp } from "../time.js";
import { html, live, nothing } from "../vendor/lit.js";
import { Chart, key } from "./chart.js";

/** @param {Scene} scene @param {Session} session */
export function timeline(scene, session) {
  const { start, end, days, rows } = scene.timeline;
  const highest = Math.max(
    ...rows.flatMap((row) => [
      (row.vtec ?? 0) + (row.rms ?? 0),
      row.median ?? 0,
      row.forecast ?? 0,
    ]),
  );
  const chart = new Chart(start, end, rows.length ? highest : 40);
  const parts = partsOf(rows, TIMELINE_STEP);
  const samples = sampler(scene.timeline);
  const edge = (/** @type {number} */ side) =>
    samples(({ vtec, rms }) =>
      vtec === null || rms === null ? null : Math.max(0, vtec + side * rms),
    );
  const marks = [
    chart.band("spread", edge(-1), edge(1)),
    chart.line(
      "median",
      samples((row) => row.median),
    ),
    chart.line(
      "daily",
      samples((row) => (row.error === null ? null : row.forecast)),
    ),
    parts.map((part) =>
      chart.line(
        part.kind,
        samples((row) => (part.start <= row.time && row.time <= part.end ? row.vtec : null)),
      ),
    ),
  ];
  const span = (/** @type {number} */ from, /** @type {number} */ to) =>
    `left: ${chart.left(from)}; width: ${chart.left(start + to - from)}`;
  const overlay = html`
    ${days.map((day) => html`<span class="midnight" style="left: ${chart.left(Date.parse(day))}"></span>`)}
    ${parts.map((part) => html`<span class="part ${part.kind}" style=${span(part.start, part.end)}>${KINDS[part.kind].part}</span>`)}
    ${start <= scene.now && scene.now < end ? html`<span id="now-line" style="left: ${chart.left(scene.now)}"><i>now</i></span>` : nothing}
    <span id="cursor" style="left: ${chart.left(scene.time)}"></span>
    ${slider(scene, session)}
  `;
  /** @type {[string, string, boolean][]} */
  const others = [
    ["spread", "± 1 standard deviation", rows.some((row) => row.rms !== null)],
    ["median", "Usual", rows.some((row) => row.median !== null)],
    ["daily", "Daily forecast", rows.some((row) => row.error !== null)],
  ];
  const title = `Vertical TEC at ${scene.place.name || coordinatesOf(scene.place)}, in TECU`;
  return html`
    <figure id="timeline">
      <figcaption class="note">${title}. Drag to move in time.</figcaption>
      ${chart.draw(
        title,
        days.map(Date.parse).map((day) => [day + DAY / 2, shortDay(day)]),
        marks,
        overlay,
      )}
      ${key([
        ...[...new Set(parts.map((part) => part.kind))].map((kind) => [kind, KINDS[kind].name]),
        ...others.filter(([, , isDrawn]) => isDrawn),
      ])}
    </figure>
  `;
}

/** Samples at every step, so that a line breaks where a day is missing. @param {Scene["timeline"]} timeline */
function sampler({ start, end, rows }) {
  const byTime = new Map(rows.map((row) => [row.time, row]));
  const times = Array.from(
    { length: (end - start) / TIMELINE_STEP },
    (_, n) => start + n * TIMELINE_STEP,
  );
  /** @type {(pick: (row: Row) => number | null) => Sample[]} */
  return (pick) =>
    times.map((time) => {
      const row = byTime.get(time);
      return [time, row ? pick(row) : null];
    });
}

/** @param {Scene} scene @param {Session} session */
const slider = ({ time, timeline: { start, end } }, session) => html`
  <input id="time" type="range" aria-label="Time" aria-valuetext=${stamp(time)}
    min="0" max=${(end - start - TIMELINE_STEP) / MINUTE} step=${TIMELINE_STEP / MINUTE}
    .value=${live(String(floorTo(time - start, TIMELINE_STEP) / MINUTE))}
    @pointerdown=${() => session.note({ playing: false, gesture: "" })}
    @input=${(/** @type {{target: HTMLInputElement}} */ { target }) => session.go({ time: start + target.valueAsNumber * MINUTE }, "slider")}>
`;
