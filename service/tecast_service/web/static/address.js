// The page's state, and how it is written in the address.

/** @import { Place } from "./geo/places.js" */
/** @import { LayerName } from "./layers.js" */
import { parseCoordinates } from "./geo/places.js";
import { LAYER_NAMES } from "./layers.js";
import { isoMinute, parseTime } from "./time.js";

/**
 * @typedef {object} State
 * @property {number | null} time Null follows the clock.
 * @property {LayerName} layer
 * @property {Place} place
 */

/** @type {Place} */
export const FIRST_PLACE = { lat: 51.48, lon: 0, name: "Greenwich, United Kingdom" };

/**
 * @param {string} query @param {Place} usualPlace For an address that names none.
 * @returns {{state: State, unread: string[]}} `unread` names the parts that made no sense.
 */
export function parseAddress(query, usualPlace = FIRST_PLACE) {
  const { time, layer, lat, lon, name = "" } = Object.fromEntries(new URLSearchParams(query));
  const read = {
    time: parseTime(time),
    layer: LAYER_NAMES.find((known) => known === layer),
    place: parseCoordinates(`${lat};${lon}`),
  };
  const sent = { time, layer, place: lat || lon };
  const parts = /** @type {const} */ (["time", "layer", "place"]);
  return {
    state: {
      time: read.time,
      layer: read.layer ?? "vtec",
      place: read.place ? { ...read.place, name: name.slice(0, 80) } : usualPlace,
    },
    unread: parts.filter((part) => sent[part] && !read[part]),
  };
}

/** @param {State} state */
export function formatAddress({ time, layer, place }) {
  const parts = { time: time === null ? "" : isoMinute(time), layer, ...place };
  const given = Object.entries(parts).filter(([, value]) => value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `?${query}`.replaceAll("%3A", ":");
}
