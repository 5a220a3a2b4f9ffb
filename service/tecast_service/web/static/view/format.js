// Numbers and short phrases as text.

import { html } from "../vendor/lit.js";

/** @param {number} value */
export const fixed = (value, digits = 1) =>
  Number(value.toFixed(digits)).toFixed(digits).replace("-", "−");

/** @param {number} value */
export const signed = (value, digits = 1) =>
  `${Number(value.toFixed(digits)) > 0 ? "+" : ""}${fixed(value, digits)}`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** One of the service's messages, which may lack its full stop. @param {string} text */
export const sentence = (text) => text.replace(/(?<![.!?])$/, ".");

/** As a CSS length. @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(3)}%`;

/** Stands in for what a panel cannot show. @param {string} why */
export const empty = (why) => html`<p class="empty">${why}</p>`;
