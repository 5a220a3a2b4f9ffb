// Everything that the page shows, worked out from its state and the service's answers.

/** @import { State } from "./address.js" */
/** @import { Alerts, Days, Grid, Point, Skill, Status } from "./answers.js" */
/** @import { Town } from "./geo/towns.js" */
/** @import { Loaded, Read } from "./loader.js" */
/** @import { Activity } from "./session.js" */
import { isLoading, SOON } from "./loader.js";
import { rowsOf } from "./series.js";
import { DAY, dayOf, floorTo, HOUR, MINUTE, onDay } from "./time.js";

/** @typedef {ReturnType<typeof sceneOf>} Scene */

export const TIMELINE_STEP = 20 * MINUTE;
const TIMELINE_DAYS = 5;
const SCOREBOARD_DAYS = 30;

/**
 * @param {State} state @param {Activity} activity @param {Read} load
 * @param {number} browserTime
 */
export function sceneOf(state, activity, load, browserTime) {
  /** @type {Loaded<unknown>[]} */
  const answers = [];
  /** @type {Read} */
  const read = (path, keepFor) => {
    const loaded = load(path, keepFor);
    answers.push(loaded);
    return /** @type {Loaded<any>} */ (loaded);
  };
  const { status, held, now } = serviceOf(read, browserTime);
  const days = isLoading(status) ? [] : (held.data?.days.map(({ day }) => day) ?? []);
  const time = state.time ?? nearestTime(now, days);
  const shown = { ...state, time, day: dayOf(time) };
  const span = timelineAround(time, now);
  const covered = span.days.filter((day) => days.includes(day));
  const alertDay = shown.day < dayOf(now) ? shown.day : null;
  return {
    ...shown,
    ...(days.includes(shown.day) ? mapsOf(shown, read) : { grid: null, minutes: null }),
    state,
    activity,
    status,
    held,
    now,
    days,
    earlier: days.findLast((day) => day < shown.day),
    later: days.find((day) => day > shown.day),
    timeline: { ...span, covered, ...seriesOf(shown, covered, TIMELINE_STEP, read) },
    alertDay,
    /** @type {Loaded<Alerts> | null} */
    alerts: days.includes(alertDay ?? dayOf(now))
      ? read(`alerts${alertDay ? `?start=${alertDay}&end=${alertDay}` : ""}`)
      : null,
    scores: scoresOf(status.data, read),
    /** @type {Loaded<{coordinates: number[][][]}>} */
    coastlines: load("static/coastlines.json", Infinity),
    /** @type {Loaded<Town[]> | null} */
    towns: activity.query === null ? null : load("static/vendor/towns.json", Infinity),
    // From the answers themselves, so that the label stays for as long as one of them shows.
    simulated: answers.some((answer) => answer.simulated),
    loading: answers.some(isLoading),
    failure: answers.find((answer) => answer.failure)?.failure,
  };
}

/**
 * For playing: the timeline's next hour that has maps, once this one has loaded.
 * @param {Scene} scene
 */
export function nextFrame({ time, grid, timeline: { covered } }) {
  if (!covered.length || (grid && isLoading(grid))) return time;
  const next = floorTo(time, HOUR) + HOUR;
  if (covered.includes(dayOf(next))) return next;
  return Date.parse(covered.find((day) => Date.parse(day) > next) ?? covered[0]);
}

/**
 * The clock is the service's, since a browser's may be wrong.
 * @param {Read} read @param {number} browserTime
 */
function serviceOf(read, browserTime) {
  /** @type {[Loaded<Status>, Loaded<Days>]} */
  const [status, held] = [read("status"), read("best")];
  const hasStarted =
    status.data?.last_tick_at && held.data?.days.some(({ day }) => day === status.data?.last_day);
  if (!hasStarted) for (const path of ["status", "best"]) read(path, SOON);
  const ahead = status.data ? Date.parse(status.data.time) - (status.receivedAt ?? 0) : 0;
  return { status, held, now: floorTo(browserTime + ahead, MINUTE) };
}

/**
 * Now, or if no map covers it, this time of day on the last day that has maps.
 * @param {number} now @param {string[]} days
 */
function nearestTime(now, days) {
  return onDay(now, days.findLast((day) => day <= dayOf(now)) ?? dayOf(now));
}

/**
 * The timeline turns in pages, so that it holds still under a drag. One has today in its middle.
 * @param {number} time @param {number} now
 */
function timelineAround(time, now) {
  const origin = floorTo(now, DAY) - Math.floor(TIMELINE_DAYS / 2) * DAY;
  const start = origin + floorTo(time - origin, TIMELINE_DAYS * DAY);
  const days = Array.from({ length: TIMELINE_DAYS }, (_, n) => dayOf(start + n * DAY));
  return { start, end: start + TIMELINE_DAYS * DAY, days };
}

/** @param {State & {day: string}} shown @param {Read} read */
function mapsOf(shown, read) {
  /** @type {Loaded<Grid>} */
  const grid = read(`best/${shown.day}?variable=${shown.layer}`);
  return { grid, minutes: seriesOf(shown, [shown.day], MINUTE, read) };
}

/**
 * The place's values.
 * @param {State} state @param {string[]} days @param {number} step @param {Read} read
 */
function seriesOf({ place, layer }, days, step, read) {
  const answers = days.map((day) => {
    const path = `point?lat=${place.lat}&lon=${place.lon}&start=${day}&step=${step / MINUTE}`;
    /** @type {Loaded<Point>[]} */
    const [best, daily] = [
      read(`${path}&departure=true`),
      layer === "error" ? read(`${path}&source=forecast`) : {},
    ];
    return { best, rows: best.data ? rowsOf(best.data, daily.data) : [] };
  });
  return {
    rows: answers.flatMap(({ rows }) => rows),
    loading: answers.some(({ best }) => isLoading(best)),
  };
}

/** @param {Status | undefined} status @param {Read} read */
function scoresOf(status, read) {
  if (!status?.newest_observed_day) return null;
  const start = dayOf(Date.parse(status.newest_observed_day) - (SCOREBOARD_DAYS - 1) * DAY);
  return /** @type {Loaded<Skill>} */ (read(`skill?start=${start}&by=day`));
}
