// A line chart that stretches to its box. Its labels are HTML, so they keep the reader's text size.

import { html, svg } from "../vendor/lit.js";
import { percent } from "./format.js";

/** @typedef {[x: number, y: number | null]} Sample A null breaks the line. */

export class Chart {
  /** @param {number} start @param {number} end @param {number} highest The value that must fit. */
  constructor(start, end, highest) {
    const decade = 10 ** Math.floor(Math.log10(Math.max(highest, 1) / 4));
    const step = [1, 2, 5, 10].map((n) => n * decade).find((size) => 4 * size >= highest) ?? decade;
    this.ticks = Array.from(
      { length: Math.ceil(Math.max(highest, 1) / step) + 1 },
      (_, n) => n * step,
    );
    this.start = start;
    this.end = end;
    this.top = this.ticks[this.ticks.length - 1];
  }

  /** As a CSS length from the left. @param {number} x */
  left = (x) => percent((x - this.start) / (this.end - this.start));

  /** @param {string} name @param {Sample[]} samples */
  line(name, samples) {
    const d = this.#stretches(samples).map((points) => `M${points.join("L")}`);
    return svg`<path class="line ${name}" d=${d.join("")} />`;
  }

  /** @param {string} name @param {Sample[]} samples */
  dots(name, samples) {
    const d = this.#stretches(samples).flatMap((points) =>
      points.map((point) => `M${point}h0.001`),
    );
    return svg`<path class="dots ${name}" d=${d.join("")} />`;
  }

  /** @param {string} name @param {Sample[]} lower @param {Sample[]} upper With the same gaps. */
  band(name, lower, upper) {
    const tops = this.#stretches(upper);
    const d = this.#stretches(lower).map(
      (points, i) => `M${[...points, ...tops[i].reverse()].join("L")}Z`,
    );
    return svg`<path class="band ${name}" d=${d.join("")} />`;
  }

  /** A label or a rule at `x`. @param {string} name @param {number} x @param {unknown} [text] */
  upright(name, x, text) {
    return html`<span class=${name} style="left: ${this.left(x)}">${text}</span>`;
  }

  /**
   * @param {string} label @param {[number, string][]} xLabels @param {unknown} marks
   * @param {unknown} [overlay]
   */
  draw(label, xLabels, marks, overlay) {
    return html`
      <div class="chart">
        ${this.ticks.map(
          (y) => html`
            <span class="y" style="bottom: ${percent(y / this.top)}">
              <i>${Number(y.toFixed(2))}</i>
            </span>`,
        )}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=${label}>
          ${marks}
        </svg>
        ${xLabels.map(([x, text]) => this.upright("x", x, text))}
        ${overlay}
      </div>
    `;
  }

  /** The unbroken runs of points. @param {Sample[]} samples */
  #stretches(samples) {
    /** @type {string[][]} */
    const stretches = [[]];
    for (const [x, y] of samples) {
      if (y === null) stretches.push([]);
      else
        stretches
          .at(-1)
          ?.push(`${this.left(x).slice(0, -1)},${(100 - (100 * y) / this.top).toFixed(2)}`);
    }
    return stretches.filter((points) => points.length);
  }
}

/** Names the lines of a chart. @param {unknown[][]} entries Each a class and a text. */
export const key = (entries) => html`
  <ul class="key note">
    ${entries.map(([name, text]) => html`<li><span class="swatch ${name}"></span>${text}</li>`)}
  </ul>
`;
