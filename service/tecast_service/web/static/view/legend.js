// The map's colour scale.

/** @import { Layer } from "../layers.js" */
import { html } from "../vendor/lit.js";
import { fixed, percent } from "./format.js";

/** @param {Layer} layer @param {{low: number, high: number} | null} range Of the map shown. */
export function legend({ scale: { ticks, colours, above, below }, unit, meaning }, range) {
  const [first, last] = [ticks[0], ticks[ticks.length - 1]];
  const beyond = [
    range && below && range.low < first && `below ${fixed(first, 0)}`,
    range && range.high > last && `above ${last}`,
  ]
    .filter(Boolean)
    .join(" and ");
  const labels = ticks.map(
    (tick, i) =>
      html`<span style="left: ${percent(i / (ticks.length - 1))}">${fixed(tick, 0)}</span>`,
  );
  return html`
    <div id="legend">
      <div id="scale" role="img" aria-label="Colour scale from ${first} to ${last} ${unit}">
        <span class="below" style="background: ${below ?? "none"}"></span>
        <div class="ramp" style="background: linear-gradient(to right, ${colours.join()})">
          ${labels}
        </div>
        <span class="above" style="background: ${above}"></span>
        <b>${unit}</b>
      </div>
      <p class="note">
        ${meaning}
        ${range && `This map runs from ${fixed(range.low, 0)} to ${fixed(range.high, 0)} ${unit}.`}
        <strong>${beyond && `Values ${beyond} have the colour of the scale's tip.`}</strong>
      </p>
    </div>
  `;
}
