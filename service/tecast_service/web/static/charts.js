// The curve at one place, and the daily scores.

export const SOURCES = { model: "tecast", c1pg: "C1PG", c2pg: "C2PG", persistence: "Persistence" };
const ACCENT = "#fca50a";
const STYLE = { fontSize: "11px" };

export function drawCurve({ point, truth, time, width }) {
  const rows = point.times.map((at, i) => ({ time: new Date(at), vtec: point.vtec[i], rms: point.rms[i] }));
  const band = (sigmas, fillOpacity) =>
    Plot.areaY(rows, {
      x: "time",
      y1: (row) => Math.max(0, row.vtec - sigmas * row.rms),
      y2: (row) => row.vtec + sigmas * row.rms,
      fill: ACCENT,
      fillOpacity,
    });
  return Plot.plot({
    width,
    height: 200,
    style: STYLE,
    ariaLabel: "Vertical TEC over the day",
    x: { type: "utc", tickFormat: "%H:%M", ticks: 5 },
    y: { label: "TECU", grid: true, zero: true },
    marks: [
      band(2, 0.12),
      band(1, 0.22),
      Plot.ruleX([time], { stroke: "#5fe3ff" }),
      Plot.lineY(rows, { x: "time", y: "vtec", stroke: ACCENT, strokeWidth: 2 }),
      Plot.dot(truth, { x: "time", y: "vtec", fill: "#fff", r: 3 }),
    ],
  });
}

export function drawDailyScores({ scores, width }) {
  const rows = scores.filter((row) => row.lead_day === 1);
  return Plot.plot({
    width,
    height: 160,
    style: STYLE,
    ariaLabel: "Daily RMSE at lead day 1",
    x: { type: "utc", ticks: 4, tickFormat: "%-d %b" },
    y: { label: "Daily RMSE, lead day 1 (TECU)", grid: true, zero: true },
    color: { domain: ["tecast", "C1PG", "Persistence"], range: [ACCENT, "#5fe3ff", "#9aa9bf"], legend: true },
    marks: [
      Plot.lineY(rows, {
        x: (row) => new Date(row.day),
        y: "rmse",
        stroke: (row) => SOURCES[row.source],
        marker: "dot",
      }),
    ],
  });
}
