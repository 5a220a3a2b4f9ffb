// Choosing the layer and the day, and playing. They stand above all that changes its height, so
// that they stay under the pointer.

/** @import { Scene } from "../scene.js" */
/** @import { Session } from "../session.js" */
import { LAYER_NAMES, LAYERS } from "../layers.js";
import { onDay, parseTime } from "../time.js";
import { html, live, noChange } from "../vendor/lit.js";

/** @param {Scene} scene @param {Session} session */
export function controls(scene, session) {
  const { playing } = scene.activity;
  const followClock = () => {
    session.note({ playing: false });
    session.go({ time: null });
  };
  return html`
    <div id="controls">
      <div id="layers" role="radiogroup" aria-label="Layer">${layerChoices(scene, session)}</div>
      <div id="days" role="group" aria-label="Day">${dayChoice(scene, session)}</div>
      <div>
        <button id="play" @click=${() => session.note({ playing: !playing, gesture: "" })}>
          ${playing ? "Pause" : "Play"}
        </button>
        <button id="now" aria-pressed=${scene.state.time === null}
          @click=${followClock}>Now</button>
      </div>
    </div>
  `;
}

/** @param {Scene} scene @param {Session} session */
const layerChoices = (scene, session) =>
  LAYER_NAMES.map(
    (layer) => html`
      <label>
        <input type="radio" name="layer" .checked=${live(layer === scene.layer)}
          @change=${() => session.go({ layer })}>
        ${LAYERS[layer].label}
      </label>`,
  );

/** @param {Scene} scene @param {Session} session */
function dayChoice({ activity, time, day, earlier, later }, session) {
  /** @param {string | undefined} day */
  const goTo = (day, gesture = "") => day && session.go({ time: onDay(time, day) }, gesture);
  const startTyping = () => session.note({ playing: false, typingDay: true });
  const endTyping = () => session.note({ typingDay: false, gesture: "" });
  /** @param {{target: HTMLInputElement}} event */
  const onInput = ({ target }) => parseTime(target.value) && goTo(target.value, "date field");
  // The field is not limited to the days held, and is not written to while it is typed in:
  // browsers meet either by dropping keys.
  return html`
    <button aria-label="Previous day" aria-disabled=${!earlier}
      @click=${() => goTo(earlier)}>‹</button>
    <input id="day" type="date" max="9999-12-31" aria-label="Day, in UTC"
      .value=${activity.typingDay ? noChange : live(day)}
      @focus=${startTyping} @keydown=${startTyping} @blur=${endTyping} @input=${onInput}>
    <button aria-label="Next day" aria-disabled=${!later} @click=${() => goTo(later)}>›</button>
  `;
}
