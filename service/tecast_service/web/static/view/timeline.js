// One line from observed maps through now to the forecast. It is the place's curve and the slider.

/** @import { Scene } from "../scene.js" */
/** @import { Row } from "../series.js" */
/** @import { Session } from "../session.js" */
/** @import { Sample } from "./chart.js" */
import { nameOf } from "../geo/places.js";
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
  /** @type {[string, string, boolean][]} */
  const others = [
    ["spread", "± 1 standard deviation", rows.some((row) => row.rms !== null)],
    ["median", "Usual", rows.some((row) => row.median !== null)],
    ["daily", "Daily forecast", rows.some((row) => row.error !== null)],
  ];
  const title = `Vertical TEC at ${nameOf(scene.place)}, in TECU`;
  return html`
    <figure id="timeline">
      <figcaption class="note">${title}. Drag to move in time.</figcaption>
      ${chart.draw(
        title,
        days.map(Date.parse).map((day) => [day + DAY / 2, shortDay(day)]),
        marks,
        overlay(scene, session, chart, parts),
      )}
      ${key([
        ...[...new Set(parts.map((part) => part.kind))].map((kind) => [kind, KINDS[kind].name]),
        ...others.filter(([, , isDrawn]) => isDrawn),
      ])}
    </figure>
  `;
}

/**
 * Samples at every step, so that a line breaks where a day is missing.
 * @param {Scene["timeline"]} timeline
 */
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

/**
 * The names of the parts, the rules, and over them all the slider.
 * @param {Scene} scene @param {Session} session
 * @param {Chart} chart @param {ReturnType<typeof partsOf>} parts
 */
function overlay({ time, now, timeline: { start, end, days } }, session, chart, parts) {
  /** @param {{target: HTMLInputElement}} event */
  const onInput = ({ target }) =>
    session.go({ time: start + target.valueAsNumber * MINUTE }, "slider");
  return html`
    ${parts.map(
      (part) => html`
        <span class="part ${part.kind}"
          style="left: ${chart.left(part.start)}; right: calc(100% - ${chart.left(part.end)})"
          >${KINDS[part.kind].part}</span>`,
    )}
    ${days.map((day) => chart.upright("midnight", Date.parse(day)))}
    ${start <= now && now < end ? chart.upright("now-line", now, html`<i>now</i>`) : nothing}
    ${chart.upright("cursor", time)}
    <input id="time" type="range" aria-label="Time" aria-valuetext=${stamp(time)}
      min="0" max=${(end - start - TIMELINE_STEP) / MINUTE} step=${TIMELINE_STEP / MINUTE}
      .value=${live(String(floorTo(time - start, TIMELINE_STEP) / MINUTE))}
      @pointerdown=${() => session.note({ playing: false, gesture: "" })} @input=${onInput}>
  `;
}
