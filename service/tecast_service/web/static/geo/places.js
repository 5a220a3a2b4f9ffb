// A place on the globe, as it is typed and as it is shown.

/** @typedef {{lat: number, lon: number, name: string}} Place The name may be empty. */

const NUMBER = String.raw`\d+(?:\.\d+)?`;
const SECONDS = String.raw`(?:(${NUMBER})\s*["″])?`;
const MINUTES = String.raw`(?:(${NUMBER})\s*['′]\s*${SECONDS})?`;
const SIZE = String.raw`([-+]?)(${NUMBER})\s*(?:°\s*${MINUTES})?`;
const APART = String.raw`(?:\s*[,;/]\s*|\s+|(?<=[NSEW]))`;
const LETTERS_LAST = new RegExp(`^${SIZE}\\s*([NSEW]?)${APART}${SIZE}\\s*([NSEW]?)$`);
const LETTERS_FIRST = /^([NSEW])\s*([^NSEW]+?)[\s,;]*([NSEW])\s*([^NSEW]+)$/;

/**
 * To the nearest kilometre or so, with longitude from -180 to 180.
 * @param {number} lat @param {number} lon
 * @returns {Place | null} Null if it is not on the globe.
 */
export function placeAt(lat, lon, name = "") {
  if (!(Math.abs(lat) <= 90 && Math.abs(lon) <= 360)) return null;
  const east = Math.abs(lon) > 180 ? lon - 360 * Math.sign(lon) : lon;
  return { lat: Number(lat.toFixed(2)), lon: Number(east.toFixed(2)), name };
}

/**
 * Reads "28.6, 77.2", "33.9S 151.2E", "N46.9 E7.5", "46,9 7,5" or "46°57′N 7°27′E".
 * @param {string} text
 */
export function parseCoordinates(text) {
  const plain = text
    .toUpperCase()
    .replaceAll("−", "-")
    .replace(/^[\s(]+|[\s)]+$/g, "")
    .replace(/^([^,.]*\d),(\d[^,.]*?),?(\s[^,.]*\d),(\d[^,.]*)$/, "$1.$2$3.$4")
    .replace(LETTERS_FIRST, "$2$1 $4$3");
  const parts = LETTERS_LAST.exec(plain);
  if (!parts) return null;
  const [first, second] = [angleOf(parts.slice(1, 6)), angleOf(parts.slice(6))];
  const [lat, lon] =
    first.axis === "lon" || second.axis === "lat" ? [second, first] : [first, second];
  return lat.axis === "lon" || lon.axis === "lat" ? null : placeAt(lat.degrees, lon.degrees);
}

/** @param {string[]} parts */
function angleOf([sign, whole, minutes = "0", seconds = "0", letter]) {
  const size = Number(whole) + Number(minutes) / 60 + Number(seconds) / 3600;
  const isSound = Number(minutes) < 60 && Number(seconds) < 60 && !(sign === "-" && letter);
  const degrees = sign === "-" || /[SW]/.test(letter) ? -size : size;
  return {
    degrees: isSound ? degrees : NaN,
    axis: letter && (/[NS]/.test(letter) ? "lat" : "lon"),
  };
}

/** @param {{lat: number, lon: number}} place */
export const coordinatesOf = ({ lat, lon }) =>
  `${Math.abs(lat)}°${lat < 0 ? "S" : "N"}, ${Math.abs(lon)}°${lon < 0 ? "W" : "E"}`;

/** @param {Place} place */
export const nameOf = (place) => place.name || coordinatesOf(place);
