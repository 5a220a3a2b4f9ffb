// Times are milliseconds since 1970, and days are YYYY-MM-DD. Both are in UTC.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @param {number} time @param {number} step */
export const floorTo = (time, step) => Math.floor(time / step) * step;

/** @param {number} time */
export const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

/** @param {number} time */
export const clockOf = (time) => new Date(time).toISOString().slice(11, 16);

/** @param {number} time */
export const isoMinute = (time) => `${dayOf(time)}T${clockOf(time)}Z`;

/** @param {number} time */
export const stamp = (time) => `${dayOf(time)} ${clockOf(time)} UTC`;

/** The same time of day, on another day. @param {number} time @param {string} day */
export const onDay = (time, day) => Date.parse(day) + time - floorTo(time, DAY);

const DAY_AND_MONTH = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  timeZone: "UTC",
});

/** @param {number} time */
export const shortDay = (time) => DAY_AND_MONTH.format(time);

/** @param {number} span */
export function duration(span) {
  if (span < 2 * HOUR) return `${Math.max(0, Math.round(span / MINUTE))} min`;
  return span < 2 * DAY ? `${Math.round(span / HOUR)} h` : `${Math.round(span / DAY)} days`;
}

/** ISO 8601, in UTC unless it has an offset. Null if it is no real time. @param {string} text */
export function parseTime(text) {
  const form = /^([12]\d{3}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::[\d.]+)?(Z|[-+ ]\d\d:\d\d)?)?$/;
  const [, day, clock = "00:00", zone = "Z"] = form.exec(text) ?? [];
  // In an address, a plus that was not escaped arrives as a space.
  const time = Date.parse(`${day}T${clock}${zone.replace(" ", "+")}`);
  return Number.isNaN(time) || dayOf(Date.parse(day)) !== day ? null : time;
}
