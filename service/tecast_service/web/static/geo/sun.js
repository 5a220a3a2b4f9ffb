// Where the sun stands, to about a degree, which is all that a drawn line needs.

import { DAY, HOUR } from "../time.js";

const RADIAN = Math.PI / 180;

/** @param {number} time */
export function subsolarPoint(time) {
  const equinox = Date.UTC(new Date(time).getUTCFullYear(), 2, 20, 12);
  const year = (2 * Math.PI * (time - equinox)) / (365.25 * DAY);
  const minutesFast = 9.87 * Math.sin(2 * year) - 7.53 * Math.cos(year) - 1.5 * Math.sin(year);
  const hours = (time % DAY) / HOUR + minutesFast / 60;
  return { lat: 23.44 * Math.sin(year), lon: ((1080 - 15 * hours) % 360) - 180 };
}

/** The line between day and night, as [lon, lat]. @param {{lat: number, lon: number}} sun */
export function terminator(sun) {
  return Array.from({ length: 361 }, (_, step) => {
    const hourAngle = (step - 180 - sun.lon) * RADIAN;
    return [step - 180, Math.atan(-Math.cos(hourAngle) / Math.tan(sun.lat * RADIAN)) / RADIAN];
  });
}
