// Choosing a place: by name, by coordinates, or from the browser.

/** @import { Scene } from "../scene.js" */
/** @import { Session } from "../session.js" */
import { coordinatesOf, parseCoordinates, placeAt } from "../geo/places.js";
import { findTowns } from "../geo/towns.js";
import { html, live, nothing } from "../vendor/lit.js";

/** @param {Scene} scene @param {Session} session */
export function search({ activity: { query, choice, locating }, towns }, session) {
  const typed = query ? parseCoordinates(query) : null;
  const found = typed ? [typed] : query && towns?.data ? findTowns(towns.data, query) : [];
  /** @param {{target: HTMLInputElement}} event */
  const onInput = ({ target }) => session.note({ query: target.value, choice: 0, locating: "" });
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const move = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (event.key === "Escape") session.note({ query: "" });
    if (move === undefined || !found.length) return;
    event.preventDefault();
    session.note({ choice: (choice + move) % found.length });
  };
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    if (found[choice]) session.choose(found[choice]);
  };
  return html`
    <form role="search" @submit=${onSubmit}>
      <input id="search" type="text" role="combobox" autocomplete="off" spellcheck="false"
        maxlength="80" enterkeyhint="go" placeholder="Town, or lat, lon" aria-label="Find a place"
        aria-controls="found" aria-autocomplete="list" aria-expanded=${found.length > 0}
        aria-activedescendant=${found.length ? `found-${choice}` : nothing}
        .value=${live(query ?? "")}
        @focus=${() => session.note({ query: query ?? "" })}
        @input=${onInput}
        @keydown=${onKey}>
      <button type="button" @click=${() => locate(session)}>Locate me</button>
      <ul id="found" role="listbox" aria-label="Places found" ?hidden=${!found.length}
        @mousedown=${(/** @type {Event} */ event) => event.preventDefault()}>
        ${found.map(
          (place, i) => html`
            <li id="found-${i}" role="option" aria-selected=${i === choice}
              @click=${() => session.choose(place)}>
              ${place.name} <small>${coordinatesOf(place)}</small>
            </li>`,
        )}
      </ul>
    </form>
    <p id="search-note" class="note" role="status">
      ${query && !found.length ? whyNone(towns) : locating}
    </p>
  `;
}

/** @param {Scene["towns"]} towns */
function whyNone(towns) {
  const instead = "Type a latitude from −90 to 90 and a longitude, such as 28.6, 77.2.";
  if (towns?.data) return `No town in the list has that name. ${instead}`;
  return towns?.triedAt
    ? `The list of towns did not load. ${instead}`
    : "Loading the list of towns…";
}

/** @param {Session} session */
function locate(session) {
  const asking = "Asking the browser…";
  session.note({ query: null, locating: asking });
  navigator.geolocation.getCurrentPosition(
    ({ coords }) => {
      const place = placeAt(coords.latitude, coords.longitude);
      // The visitor may have chosen another place meanwhile.
      if (place && session.activity.locating === asking) session.choose(place);
    },
    ({ message }) => {
      const why = isSecureContext ? message : "it gives one only to pages served over HTTPS";
      session.note({ locating: `The browser gave no position (${why}). Type a town instead.` });
    },
    { timeout: 20_000, maximumAge: 600_000 },
  );
}
