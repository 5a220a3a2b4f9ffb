// What is shown, as a link and as files.

/** @import { Scene } from "../scene.js" */
import { formatAddress } from "../address.js";
import { isoMinute } from "../time.js";
import { html } from "../vendor/lit.js";

/** @param {Scene} scene */
export function downloads({ state, grid, day, time, layer, place }) {
  const series = `point?lat=${place.lat}&lon=${place.lon}&start=${day}&step=60`;
  const links = [
    ["Link to this moment", formatAddress({ ...state, time })],
    grid?.data && [
      "This map as PNG",
      `best/${day}/map.png?time=${isoMinute(time)}&variable=${layer}`,
    ],
    grid && ["This place as CSV", `${series}&departure=true&format=csv`],
    grid && ["This day as IONEX", `best/${day}/ionex`],
    grid && ["This day as NetCDF", `best/${day}/netcdf`],
    grid && ["This day as JSON", `best/${day}`],
  ];
  return html`
    <section id="share" aria-labelledby="downloads-title">
      <h2 id="downloads-title">Share and download</h2>
      <p id="downloads">${links.map((link) => link && html`<a href=${link[1]}>${link[0]}</a>`)}</p>
    </section>
  `;
}
