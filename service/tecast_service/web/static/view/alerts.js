// Disturbances anywhere on the globe. Choosing one shows its peak.

/** @import { Alert } from "../answers.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Session } from "../session.js" */
import { coordinatesOf } from "../geo/places.js";
import { isLoading } from "../loader.js";
import { KINDS } from "../series.js";
import { clockOf, shortDay } from "../time.js";
import { html, nothing } from "../vendor/lit.js";
import { fixed } from "./format.js";

const CONDITIONS = {
  icao_severe: "TEC above aviation's severe threshold",
  icao_moderate: "TEC above aviation's moderate threshold",
  enhanced: "TEC far above usual",
  depleted: "TEC far below usual",
};
const ZONES = { north: "north of 30°N", tropics: "in the tropics", south: "south of 30°S" };
const MOST_OPEN = 2;
const FEWEST_DAYS = 3;
const UNJUDGED = "Too few past days are held to judge departures from usual.";

/** @param {Scene} scene @param {Session} session */
export function alerts({ alerts: loaded, alertDay }, session) {
  if (!loaded) return nothing;
  const items = (loaded.data?.alerts ?? []).map((alert) => item(alert, session));
  const whyNone = loaded.data
    ? "None, anywhere on the globe."
    : isLoading(loaded)
      ? "Loading…"
      : "The alerts could not be loaded.";
  const more = items.slice(MOST_OPEN);
  const lacksMedian = loaded.data && loaded.data.median_days < FEWEST_DAYS;
  return html`
    <section id="alerts" aria-labelledby="alerts-title">
      <h2 id="alerts-title">${alertDay ? `Alerts on ${alertDay}` : "Alerts, now and ahead"}</h2>
      ${items.length ? html`<ul>${items.slice(0, MOST_OPEN)}</ul>` : html`<p>${whyNone}</p>`}
      <details ?hidden=${!more.length}>
        <summary>${more.length} more</summary><ul>${more}</ul>
      </details>
      <p class="note">${lacksMedian ? UNJUDGED : ""} ${loaded.data?.notice}</p>
    </section>
  `;
}

/** @param {Alert} alert @param {Session} session */
function item({ condition, zone, start, end, probability, peak }, session) {
  const times = [...new Set([start, end])]
    .map(Date.parse)
    .map((time) => `${shortDay(time)} ${clockOf(time)}`);
  const { part } = KINDS[peak.kind];
  const chance = part === "Observed" ? "" : `, ${fixed(100 * probability, 0)}% likely`;
  const show = () => {
    const layer = condition.startsWith("icao") ? "vtec" : "departure";
    session.go({
      time: Date.parse(peak.time),
      layer,
      place: { lat: peak.lat, lon: peak.lon, name: "" },
    });
  };
  return html`
    <li>
      <button @click=${show}>
        <strong>${CONDITIONS[condition]} ${ZONES[zone]}</strong>
        <small>
          ${times.join(" to ")} UTC. ${part}${chance}:
          ${fixed(peak.vtec, 0)} TECU at ${coordinatesOf(peak)}.
        </small>
      </button>
    </li>
  `;
}
