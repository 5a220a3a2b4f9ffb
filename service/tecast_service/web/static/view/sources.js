// Where the data comes from, and how old it is.

/** @import { Source } from "../answers.js" */
/** @import { Scene } from "../scene.js" */
import { clockOf, duration, shortDay } from "../time.js";
import { html, nothing } from "../vendor/lit.js";
import { UPKEEP } from "./banners.js";
import { sentence } from "./format.js";

const SUPPLIES = {
  maps: "Observed maps",
  indices: "Solar and magnetic indices",
  realtime: "Real-time maps",
};

/** @param {Scene} scene */
export function sources({ status: { data: status }, now }) {
  if (!status) return nothing;
  const { forecast, updates } = status;
  const next = Date.parse(status.next_run_expected_at);
  const entries = [
    forecast && [
      "Newest daily run",
      `Issued ${duration(now - Date.parse(forecast.issued_at))} ago.`,
    ],
    forecast?.has_indices === false ? ["Its input", "It was made without Kp and F10.7."] : null,
    ["Next daily run", `Due on ${shortDay(next)} at ${clockOf(next)} UTC.`],
    ["Hourly updates", sentence(`${updates.serving ? "In use" : "Not in use"}: ${updates.reason}`)],
    ...status.sources.map((source) => [
      `${SUPPLIES[source.kind]}: ${shortName(source)}`,
      stateOf(source),
    ]),
    ...status.conditions
      .filter(({ kind }) => UPKEEP.includes(kind) && kind !== "unused_stream")
      .map(({ message }) => ["For the operator", message]),
    ["Software", `tecast ${status.version}${status.model ? `, model ${status.model}` : ""}`],
  ];
  return html`
    <section id="data" aria-labelledby="sources-title">
      <h2 id="sources-title">Data</h2>
      <dl id="sources">
        ${entries.map((entry) => entry && html`<div><dt>${entry[0]}</dt><dd>${entry[1]}</dd></div>`)}
      </dl>
    </section>
  `;
}

/** A server's host, or a file's own name. @param {Source} source */
const shortName = ({ name }) =>
  name.includes("://") ? name.split("/")[2] : name.split("/").at(-1);

/** @param {Source} source */
const stateOf = ({ newest_day, failing }) =>
  `${newest_day ? `Up to ${newest_day}.` : "Nothing taken yet."}${failing ? " Failing." : ""}`;
