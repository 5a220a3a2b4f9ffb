// Finding a town by name, in the list that ships with the page.

/** @import { Place } from "./places.js" */
import { memoized } from "../memo.js";

/** @typedef {[name: string, country: string, lat: number, lon: number]} Town */

const MOST_FOUND = 6;
const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });
/** @type {Record<string, string>} Letters that Unicode does not split into a base and an accent. */
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };

const indexOf = memoized((/** @type {Town[]} */ towns) =>
  towns.map(([name, code, lat, lon]) => {
    const place = { lat, lon, name: `${name}, ${COUNTRIES.of(code)}` };
    return { place, name: folded(name), words: ` ${folded(`${place.name} ${code}`)}` };
  }),
);

/**
 * Whole names come before beginnings, and large towns before small. A country may follow the name.
 * @param {Town[]} towns The largest first. @param {string} query
 */
export function findTowns(towns, query) {
  const wanted = folded(query);
  const words = wanted.split(" ").map((word) => ` ${word}`);
  const rank = (/** @type {string} */ name) =>
    name === wanted ? 0 : name.startsWith(wanted) ? 1 : 2;
  return indexOf(towns)
    .filter((town) => wanted && words.every((word) => town.words.includes(word)))
    .sort((one, other) => rank(one.name) - rank(other.name))
    .slice(0, MOST_FOUND)
    .map((town) => town.place);
}

/** @param {string} text */
function folded(text) {
  return text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\p{M}'’‘]/gu, "")
    .replace(/[^a-z]/g, (letter) => PLAIN[letter] ?? letter)
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .replace(/\bsaint\b/g, "st")
    .trim();
}
