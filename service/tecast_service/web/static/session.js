// The one state of the page, kept in step with the address and the browser's history.

/** @import { State } from "./address.js" */
/** @import { Place } from "./geo/places.js" */
import { FIRST_PLACE, formatAddress, parseAddress } from "./address.js";

/**
 * What the visitor is in the middle of. It has no place in a link.
 * @typedef {object} Activity
 * @property {boolean} playing
 * @property {boolean} typingDay
 * @property {string | null} query What is typed in the search field, or null if it is not in use.
 * @property {number} choice Which of the places found is marked.
 * @property {string} locating How asking the browser for its position is going.
 * @property {string} gesture The drag, or the run of keys, that made the last change.
 * @property {string[]} unread The parts of the address that made no sense.
 */

const MEMORY = "tecast-place";
const SETTLE_MS = 200; // Browsers refuse more than a few changes of the address in a second.

export class Session {
  /** @type {Activity} */
  activity = {
    playing: false,
    typingDay: false,
    query: null,
    choice: 0,
    locating: "",
    gesture: "",
    unread: [],
  };
  #onChange;
  #settling = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.state = this.#readAddress();
    this.#writeAddress();
    addEventListener("popstate", () => {
      clearTimeout(this.#settling);
      this.state = this.#readAddress();
      this.note({ playing: false, typingDay: false, gesture: "" });
    });
  }

  /** All the changes of one gesture are one step for Back. @param {Partial<State>} change */
  go(change, gesture = "") {
    clearTimeout(this.#settling);
    const next = { ...this.state, ...change };
    if (gesture && gesture === this.activity.gesture) {
      this.#settling = setTimeout(() => this.#writeAddress(), SETTLE_MS);
    } else if (formatAddress(next) !== formatAddress(this.state)) {
      this.#writeAddress();
      history.pushState(null, "", formatAddress(next));
    }
    this.state = next;
    this.note({ gesture, unread: [] });
  }

  /** Goes to a place, and remembers it for the next visit. @param {Place} place */
  choose(place, gesture = "") {
    this.go({ place }, gesture);
    withStorage((storage) => storage.setItem(MEMORY, formatAddress(this.state)));
    this.note({ query: null, locating: "" });
  }

  /** @param {Partial<Activity>} change */
  note(change) {
    this.activity = { ...this.activity, ...change };
    this.#onChange();
  }

  #readAddress() {
    const remembered = withStorage((storage) => storage.getItem(MEMORY));
    const usual = remembered ? parseAddress(remembered).state.place : FIRST_PLACE;
    const { state, unread } = parseAddress(location.search, usual);
    this.activity.unread = unread;
    return state;
  }

  #writeAddress() {
    history.replaceState(null, "", formatAddress(this.state));
  }
}

/**
 * A browser may refuse storage, and then nothing is remembered.
 * @template T @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
