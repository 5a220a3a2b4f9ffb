// The whole page. Values put into a template are always set as text, never as HTML.

/** @import { Scene } from "../scene.js" */
/** @import { Session } from "../session.js" */
import { nameOf } from "../geo/places.js";
import { stamp } from "../time.js";
import { html } from "../vendor/lit.js";
import { alerts } from "./alerts.js";
import { banners } from "./banners.js";
import { controls } from "./controls.js";
import { downloads } from "./downloads.js";
import { map } from "./map.js";
import { reading } from "./reading.js";
import { scoreboard } from "./scoreboard.js";
import { search } from "./search.js";
import { sources } from "./sources.js";
import { timeline } from "./timeline.js";

/** @param {Scene} scene */
export const titleOf = ({ place, state }) =>
  `${nameOf(place)}, ${state.time === null ? "now" : stamp(state.time)} · tecast`;

/** @param {Scene} scene @param {Session} session */
export const page = (scene, session) => html`
  <header>
    <h1><a href="./">tecast</a> <span>The ionosphere, observed and forecast</span></h1>
    <p id="loading" ?hidden=${!scene.loading}>Loading…</p>
  </header>
  ${banners(scene)}
  <main aria-busy=${scene.loading}>
    <section id="place" aria-labelledby="place-title">
      ${search(scene, session)} ${reading(scene)}
    </section>
    ${alerts(scene, session)}
    <section id="world" aria-labelledby="map-title">
      ${controls(scene, session)} ${map(scene, session)} ${timeline(scene, session)}
    </section>
    ${downloads(scene)} ${scoreboard(scene)} ${sources(scene)}
  </main>
  <footer class="note">
    <p>
      TEC is total electron content. One TEC unit (TECU) is 10¹⁶ electrons per square metre, and
      delays GPS's L1 signal by 16 cm. CODE is the Center for Orbit Determination in Europe, and
      C1PG and C2PG are its forecasts for one and two days ahead.
    </p>
    <p>
      <a href="docs">API</a> · <a href="status">Status</a> · Coastlines: Natural Earth ·
      Towns: GeoNames, CC BY 4.0 · <a href="static/vendor/LICENSES.txt">Licences</a>
    </p>
  </footer>
`;
