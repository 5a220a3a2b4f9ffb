// The figures for one place and one time: how much, whether that is unusual, and how fresh it is.

/** @import { Scene } from "../scene.js" */
/** @import { Row } from "../series.js" */
import { coordinatesOf, nameOf } from "../geo/places.js";
import { KINDS, rowShown } from "../series.js";
import { DAY, dayOf, duration, stamp } from "../time.js";
import { html, nothing } from "../vendor/lit.js";
import { empty, fixed, sentence, signed } from "./format.js";

const L1_METRES_PER_TECU = 40.3e16 / 1575.42e6 ** 2;

/** @param {Scene} scene */
export function reading(scene) {
  const { place, time, now } = scene;
  const row = rowShown(scene);
  return html`
    <h2 id="place-title">${nameOf(place)}</h2>
    <p class="note">${place.name ? coordinatesOf(place) : nothing}</p>
    <p id="when">
      <span class="tag ${time === now ? "now" : ""}">${fromNow(time - now)}</span>
      <time>${stamp(time)}</time>
    </p>
    <div id="reading">
      ${row && row.vtec !== null ? figures(scene, row, row.vtec) : empty(whyNone(scene))}
    </div>
  `;
}

/** @param {number} ahead */
const fromNow = (ahead) =>
  ahead === 0 ? "Now" : ahead > 0 ? `In ${duration(ahead)}` : `${duration(-ahead)} ago`;

/** @param {Scene} scene */
function whyNone({ minutes, loading, failure }) {
  if (minutes ? minutes.loading : loading) return "Loading…";
  return failure ? "The value could not be loaded." : "There is no value for this place and time.";
}

/** @param {Scene} scene @param {Row} row @param {number} vtec */
function figures(scene, row, vtec) {
  const delay = vtec * L1_METRES_PER_TECU;
  const spread = (/** @type {number} */ scale, /** @type {number} */ digits) =>
    row.rms === null ? "" : `± ${fixed(row.rms * scale, digits)}`;
  return html`
    <dl class="figures">
      ${ofLayer(scene, row)}
      ${figure("vtec", "Vertical TEC", fixed(vtec), "TECU", spread(1, 1))}
      ${figure("delay", "L1 delay, overhead", fixed(delay, 2), "m", spread(L1_METRES_PER_TECU, 2))}
    </dl>
    ${verdict(row)}
    <p id="freshness">
      <span class="swatch ${row.kind}"></span><strong>${KINDS[row.kind].name}.</strong>
      ${freshness(scene, row)}
    </p>
    <p id="degraded" class="banner" ?hidden=${!row.run?.degraded}>
      <strong>Degraded.</strong> Some of the maps that this forecast starts from were missing.
    </p>
  `;
}

/**
 * The value under the map's marker, where that is not TEC.
 * @param {Scene} scene @param {Row} row
 */
function ofLayer({ layer, loading }, { departure, rms, error, forecast }) {
  if (layer === "vtec") return nothing;
  const [label, text, unit, remark] = {
    departure: ["Departure from usual", departure === null ? "" : signed(departure, 0), "%", ""],
    rms: ["Uncertainty of TEC", rms === null ? "" : fixed(rms), "TECU", ""],
    error: [
      "Error of the daily forecast",
      error === null ? "" : signed(error),
      "TECU",
      forecast === null ? "" : `It had said ${fixed(forecast)} TECU.`,
    ],
  }[layer];
  return text
    ? figure("of-layer", label, text, unit, remark)
    : figure("of-layer", label, "–", "", loading ? "Loading…" : "Not known for this time.");
}

/**
 * @param {string} id @param {string} label @param {string} value @param {string} unit
 * @param {string} remark
 */
const figure = (id, label, value, unit, remark) => html`
  <div id=${id}><dt>${label}</dt><dd><b>${value}</b> ${unit} <small>${remark}</small></dd></div>
`;

/** @param {Row} row */
function verdict({ median, departure, unusual }) {
  if (median === null || departure === null) {
    return html`<p id="verdict">Too few past days are held to tell whether this is unusual.</p>`;
  }
  const [word, side] = departure > 0 ? ["high", "above"] : ["low", "below"];
  return html`
    <p id="verdict" class=${unusual ? "unusual" : "usual"}>
      <strong>${unusual ? `Unusually ${word}.` : "Nothing unusual."}</strong>
      ${fixed(Math.abs(departure), 0)}% ${side} the ${fixed(median)} TECU that is usual here at
      this hour.
    </p>
  `;
}

/** @param {Scene} scene @param {Row} row */
function freshness({ status: { data: status }, now, day }, { kind, run }) {
  if (kind === "rapid") return "Final maps replace them once those are in.";
  if (kind === "final" || !status) return "";
  const ago = (/** @type {string} */ time) => `${duration(now - Date.parse(time))} ago`;
  const { serving, newest_map } = status.updates;
  // Beyond an update's reach, and on past days, an older daily run answers.
  const isUpdate =
    serving &&
    newest_map &&
    (kind === "analysis" || Date.parse(run?.issued_at ?? "") >= Date.parse(newest_map));
  const isAwaited = status.ready && status.waiting_for && day >= dayOf(now);
  return [
    run?.issued_at && `Issued ${ago(run.issued_at)}.`,
    isUpdate && `The newest real-time map was taken ${ago(newest_map)}.`,
    !isUpdate && run && `It has seen no map since ${dayOf(Date.parse(day) - run.lead_day * DAY)}.`,
    isAwaited && sentence(`Today's run is not out yet: ${status.waiting_for}`),
  ]
    .filter(Boolean)
    .join(" ");
}
