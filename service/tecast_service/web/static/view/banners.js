// What a visitor must know before trusting the rest.

/** @import { Scene } from "../scene.js" */
import { stamp } from "../time.js";
import { html } from "../vendor/lit.js";
import { sentence } from "./format.js";

/** Conditions that leave what is shown sound. They stand beside the sources. */
export const UPKEEP = ["expiring_token", "left_to_backfill", "unused_stream"];

/** @param {Scene} scene */
export const banners = (scene) => html`
  <div id="banners" role="status">
    ${[...ofConnection(scene), ...ofService(scene), ...ofAddress(scene)].map(
      ([tone, title, text]) =>
        html`<p class="banner ${tone}"><strong>${title}</strong> ${sentence(text)}</p>`,
    )}
  </div>
`;

/** @param {Scene} scene */
function* ofConnection({ failure, status, simulated }) {
  if (failure) {
    const age =
      status.failure && status.data
        ? `What you see is from ${stamp(Date.parse(status.data.time))}. `
        : "";
    yield ["grave", "Unavailable.", `${failure} ${age}The page keeps trying.`];
  }
  if (simulated)
    yield ["", "Simulated data.", "These maps and scores are made up, for demonstration."];
}

/** @param {Scene} scene */
function* ofService({ status: { data: status } }) {
  if (!status) return;
  const reason = status.waiting_for ? `: ${status.waiting_for}` : "";
  if (!status.forecast)
    yield ["grave", "No forecast yet.", `The first run has not been made${reason}`];
  else if (!status.ready) yield ["grave", "Stale.", `No forecast covers today${reason}`];
  // The reason for a missing or a late run already names the sources that fail.
  const isLate = status.conditions.some(({ kind }) => kind === "late_run");
  const told = status.ready
    ? isLate
      ? ["failing_source"]
      : []
    : ["failing_source", "late_run", "no_network"];
  for (const { kind, message } of status.conditions) {
    if (![...UPKEEP, ...told].includes(kind)) yield ["", "Warning.", message];
  }
}

/** @param {Scene} scene */
function* ofAddress(scene) {
  for (const part of scene.activity.unread) {
    yield ["", "Check the link.", `Its ${part} could not be read, so another is shown.`];
  }
}
