// The world map, on which a place can be chosen.

/** @import { Scene } from "../scene.js" */
/** @import { Session } from "../session.js" */
import { placeAt } from "../geo/places.js";
import { paint } from "../geo/raster.js";
import { subsolarPoint, terminator } from "../geo/sun.js";
import { LAYERS } from "../layers.js";
import { isLoading } from "../loader.js";
import { memoized } from "../memo.js";
import { KINDS, rowShown } from "../series.js";
import { stamp } from "../time.js";
import { guard, html, nothing, svg } from "../vendor/lit.js";
import { percent, sentence } from "./format.js";
import { legend } from "./legend.js";

/** @type {Record<string, number[]>} Degrees north and east. */
const ARROWS = { ArrowUp: [2.5, 0], ArrowDown: [-2.5, 0], ArrowLeft: [0, -5], ArrowRight: [0, 5] };

const pictureOf = memoized(paint);

/** @param {Scene} scene @param {Session} session */
export function map(scene, session) {
  const { grid, layer, time, place, coastlines } = scene;
  const picture = grid?.data ? pictureOf(grid.data, layer, time) : null;
  const [sun, kind] = [subsolarPoint(time), rowShown(scene)?.kind];
  return html`
    <h2 id="map-title">${LAYERS[layer].title}, <time>${stamp(time)}</time></h2>
    <div id="map" class=${picture ? layer : "blank"} tabindex="0" role="application"
      aria-label="World map. Click, or use the arrow keys, to choose a place."
      @click=${(/** @type {MouseEvent} */ event) => onClick(event, session)}
      @keydown=${(/** @type {KeyboardEvent} */ event) => onKey(event, session)}>
      ${picture?.canvas}
      <svg viewBox="-180 -90 360 180" aria-hidden="true">
        ${guard([coastlines.data], () => line("coast", coastlines.data?.coordinates ?? []))}
        ${picture ? line("dusk", [terminator(sun)]) : nothing}
      </svg>
      ${picture ? marker("sun", sun) : nothing} ${marker("marker", place)}
      ${picture && kind && html`<span id="map-kind" class="tag">${KINDS[kind].name}</span>`}
      ${picture ? nothing : html`<p id="map-message">${whyNone(scene)}</p>`}
    </div>
    ${legend(LAYERS[layer], picture)}
  `;
}

/** @param {Scene} scene */
function whyNone({ grid, held, status, day, earlier, later }) {
  if (grid?.data) return "This layer has no values at this time.";
  if (grid ? isLoading(grid) : isLoading(held) || isLoading(status)) return "Loading…";
  if (grid?.absent) return `This layer is not available: ${sentence(grid.absent)}`;
  if (grid || !held.data) return "The map could not be loaded.";
  const nearest = [earlier, later].filter(Boolean);
  if (!nearest.length) return "There are no maps yet.";
  return `There are no maps for ${day}. The nearest are of ${nearest.join(" and ")}.`;
}

/** @param {string} name @param {number[][][]} lines Of [lon, lat]. */
function line(name, lines) {
  const parts = lines.map((points) => `M${points.map(([lon, lat]) => [lon, -lat]).join("L")}`);
  return svg`<path class=${name} d=${parts.join("")} />`;
}

/** @param {string} id @param {{lat: number, lon: number}} place */
function marker(id, { lat, lon }) {
  const [left, top] = [0.5 + lon / 360, 0.5 - lat / 180].map(percent);
  return html`<span id=${id} style="left: ${left}; top: ${top}"></span>`;
}

/** @param {MouseEvent} event @param {Session} session */
function onClick({ currentTarget, clientX, clientY }, session) {
  const box = /** @type {Element} */ (currentTarget).getBoundingClientRect();
  const [lat, lon] = [
    90 - (180 * (clientY - box.top)) / box.height,
    (360 * (clientX - box.left)) / box.width - 180,
  ];
  const place = placeAt(Math.round(2 * lat) / 2, Math.round(2 * lon) / 2); // A pixel is no finer.
  if (place) session.choose(place);
}

/** @param {KeyboardEvent} event @param {Session} session */
function onKey(event, session) {
  if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [[north, east], { lat, lon }] = [ARROWS[event.key], session.state.place];
  const place = placeAt(lat + north, lon + east);
  if (place) session.choose(place, "arrow keys");
}
