// The page's state, what loads it, and the controls that change it.

import { drawCurve, drawDailyScores } from "./charts.js";
import { drawMap, layersOf } from "./map.js";
import { showAges, showBanners, showDownloads, showScoreboard } from "./panels.js";

const SCOREBOARD_DAYS = 30;
const ARROWS = { ArrowUp: [2.5, 0], ArrowDown: [-2.5, 0], ArrowLeft: [0, -5], ArrowRight: [0, 5] };
const $ = (selector) => document.querySelector(selector);
const shiftDay = (day, days) => d3.utcFormat("%Y-%m-%d")(d3.utcDay.offset(new Date(day), days));

const state = { day: "latest", layer: "forecast", step: null, place: { lat: 47.5, lon: 5 } };
const coastlines = get("static/coastlines.json");
let loads = 0;
let nextLoad;
let player;

async function get(path) {
  const response = await fetch(path);
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail);
  return body;
}

async function load() {
  const turn = ++loads;
  clearTimeout(nextLoad);
  let loaded;
  try {
    loaded = await fetchAll();
  } catch (error) {
    loaded = { problem: error instanceof TypeError ? "The service does not answer." : error.message };
  }
  if (turn !== loads) return;
  Object.assign(state, loaded);
  nextLoad = setTimeout(load, state.forecast && state.status.last_tick_at ? 60_000 : 3_000);
  drawAll();
}

async function fetchAll() {
  const status = await get("status");
  if (!status.forecast) return { status, problem: `There is no forecast yet: ${status.waiting_for}` };
  const forecast = await get(`forecast/${state.day}`);
  const range = `skill?start=${shiftDay(status.newest_observed_day, 1 - SCOREBOARD_DAYS)}`;
  const [observed, point, skill, daily] = await Promise.all([
    forecast.day <= status.newest_observed_day ? get(`observed/${forecast.day}`).catch(() => null) : null,
    fetchPoint(forecast),
    get(range),
    get(`${range}&by=day`),
  ]);
  const layers = layersOf(forecast, observed);
  return { status, forecast, observed, layers, point, skill, daily, coastlines: await coastlines, problem: null };
}

function fetchPoint({ day }) {
  return get(`point?lat=${state.place.lat}&lon=${state.place.lon}&start=${day}&step=20`);
}

function drawAll() {
  const { status, forecast } = state;
  showBanners(state);
  if (status) showAges(state);
  if (!forecast) return;
  state.step ??= forecast.stale ? 6 : Math.floor(new Date(status.time).getUTCHours() / 2);
  if (!state.layers[state.layer]) state.layer = "forecast";
  for (const input of document.querySelectorAll("#layers input")) {
    input.disabled = !state.layers[input.value];
    input.checked = input.value === state.layer;
  }
  Object.assign($("#day"), { value: forecast.day, min: status.first_day, max: status.last_day });
  $("#earlier").disabled = forecast.day <= status.first_day;
  $("#later").disabled = forecast.day >= status.last_day;
  showScoreboard(state.skill);
  const { scores } = state.daily;
  $("#daily").replaceChildren(...(scores.length ? [drawDailyScores({ scores, width: $("#daily").clientWidth })] : []));
  drawMoment();
}

function drawMoment() {
  const { forecast, observed, step, place } = state;
  if (!forecast) return;
  const [layer, time] = [state.layers[state.layer], new Date(forecast.times[step])];
  const { plot, bar } = drawMap({ ...state, layer, time, width: $("#map").clientWidth });
  $("#map").replaceChildren(plot);
  $("#colour-bar").replaceChildren(bar);
  $("#map-title").textContent = `${layer.title}, ${forecast.day}`;
  $("#clock").value = d3.utcFormat("%H:%M UTC")(time);
  $("#step").value = step;
  $("#step").ariaValueText = $("#clock").value;
  const origin = observed ? `${observed.centre} ${observed.product} maps.` : "not in yet.";
  $("#map-note").textContent = `Lead day ${forecast.lead_day}. The dashed line parts day from night; the star is the sun. Observed: ${origin}`;

  const [row, column] = [forecast.lat.indexOf(place.lat), forecast.lon.indexOf(place.lon)];
  const truth = observed?.times.map((at, t) => ({ time: new Date(at), vtec: observed.vtec[t][row][column] })) ?? [];
  const [vtec, rms] = [forecast.vtec, forecast.rms].map((cube) => cube[step][row][column].toFixed(1));
  $("#place-title").textContent = `${Math.abs(place.lat)}°${place.lat < 0 ? "S" : "N"}, ${Math.abs(place.lon)}°${place.lon < 0 ? "W" : "E"}`;
  $("#reading").textContent = `${vtec} ± ${rms} TECU`;
  $("#curve").replaceChildren(drawCurve({ point: state.point, truth, time, width: $("#curve").clientWidth }));
  showDownloads({ forecast, time, place });
}

/** Places snap to the grid's nodes, where the observed values lie. */
async function moveTo(lat, lon) {
  if (!state.forecast) return;
  const place = {
    lat: Math.min(87.5, Math.max(-87.5, 2.5 * Math.round(lat / 2.5))),
    lon: ((5 * Math.round(lon / 5) + 540) % 360) - 180,
  };
  state.place = place;
  const point = await fetchPoint(state.forecast).catch(() => null);
  if (!point) load();
  else if (state.place === place) change({ point });
}

function change(parts) {
  Object.assign(state, parts);
  drawMoment();
}

function showDay(day) {
  state.day = day;
  load();
}

$("#latest").onclick = () => showDay("latest");
$("#earlier").onclick = () => $("#day").value && showDay(shiftDay($("#day").value, -1));
$("#later").onclick = () => $("#day").value && showDay(shiftDay($("#day").value, 1));
$("#day").onchange = ({ target }) => target.value && target.validity.valid && showDay(target.value);
$("#layers").onchange = ({ target }) => change({ layer: target.value });
$("#step").oninput = ({ target }) => change({ step: target.valueAsNumber });
$("#play").onclick = ({ target }) => {
  player = player ? clearInterval(player) : setInterval(() => change({ step: (state.step + 1) % 12 }), 600);
  Object.assign(target, { textContent: player ? "Pause" : "Play", ariaPressed: String(Boolean(player)) });
};
$("#map").onclick = (event) => {
  const [x, y] = d3.pointer(event, $("#map")).map((pixels) => (360 * pixels) / $("#map").clientWidth);
  moveTo(90 - y, x - 180);
};
$("#map").onkeydown = (event) => {
  const [north, east] = ARROWS[event.key] ?? [];
  if (north === undefined) return;
  event.preventDefault();
  moveTo(state.place.lat + north, state.place.lon + east);
};
addEventListener("resize", drawAll);
load();
