// The parts of the page that are text. Whatever comes from the API is set as text, never as HTML.

import { SOURCES } from "./charts.js";

const percent = d3.format(".1%");

export function showBanners({ status, forecast, problem }) {
  const banners = [
    problem && ["grave", "Unavailable.", problem],
    status?.simulated && ["", "Simulated data.", "These maps and scores are made up, for demonstration only."],
    forecast?.stale && [
      status.ready ? "" : "grave",
      "Stale.",
      `This forecast is for ${forecast.day}, which has passed.${status.ready ? "" : " No forecast covers today."}`,
    ],
    forecast?.degraded && ["", "Degraded.", `${forecast.missing.length} of the 36 input maps were missing.`],
    ...(status?.warnings ?? []).map((warning) => ["", "Warning.", warning]),
  ].filter(Boolean);
  d3.select("#banners")
    .selectAll("p")
    .data(banners)
    .join("p")
    .attr("class", ([kind]) => `banner ${kind}`)
    .each(function ([, title, text]) {
      this.replaceChildren(strong(title), ` ${text}`);
    });
}

export function showScoreboard(skill) {
  const overPersistence = skill.gains.find((gain) => gain.rival === "persistence" && gain.lead_day === 1);
  const best = [skill.headline, overPersistence].find((gain) => gain.gain !== null);
  document.querySelector("#headline").replaceChildren(...(best ? describeGain(best) : ["No day has been scored yet."]));
  const rows = skill.scores.map((row) => [SOURCES[row.source], row.lead_day, row.days, row.mae.toFixed(2), row.rmse.toFixed(2)]);
  d3.select("#scores")
    .selectAll("tr")
    .data(rows.length ? [["Source", "Lead day", "Days", "MAE", "RMSE"], ...rows] : [])
    .join("tr")
    .each(function (cells, index) {
      d3.select(this).selectAll("*").data(cells).join(index ? "td" : "th").text(String);
    });
  const range = skill.start ? [`${skill.start} to ${skill.end}, in TECU.`] : [];
  d3.select("#skill-note").text([...range, ...skill.notes].join(" "));
}

function describeGain({ gain, interval, rival, days }) {
  const sure = interval ? `95%: ${interval.map(percent).join(" to ")}; ` : "";
  const name = rival === "persistence" ? rival : SOURCES[rival];
  return [strong(percent(Math.abs(gain))), ` ${gain < 0 ? "higher" : "lower"} RMSE than ${name} (${sure}${days} days)`];
}

export function showAges({ status, forecast }) {
  const entries = status.sources.map((source) => [
    source.name.includes("://") ? new URL(source.name).host : source.name.split("/").at(-1),
    (source.newest_day ? `${source.newest_day}, ${age(source.age_hours)} old` : "nothing taken yet") +
      (source.failing ? ", failing" : ""),
  ]);
  if (forecast) {
    const hours = (new Date(status.time) - new Date(forecast.issued_at)) / 36e5;
    const { centre, product } = forecast.inputs.at(-1);
    entries.unshift(
      [`Run ${forecast.run_id}`, `${forecast.live ? "live" : "hindcast"}, issued ${age(hours)} ago`],
      ["Input", `${centre} ${product}, ${forecast.has_indices ? "with" : "without"} indices`],
    );
  }
  const items = d3.select("#ages").selectAll("div").data(entries).join("div").html("");
  items.append("dt").text(([name]) => name);
  items.append("dd").text(([, text]) => text);
}

export function showDownloads({ forecast, time, place }) {
  const base = `forecast/${forecast.day}`;
  const links = [
    ["IONEX", `${base}/ionex`],
    ["IONEX, long name", `${base}/ionex?name=long`],
    ["NetCDF", `${base}/netcdf`],
    ["JSON", base],
    ["This map as PNG", `${base}/map.png?time=${time.toISOString()}`],
    ["This place as CSV", `point?lat=${place.lat}&lon=${place.lon}&start=${forecast.day}&format=csv`],
  ];
  d3.select("#downloads")
    .selectAll("a")
    .data(links)
    .join("a")
    .attr("href", ([, href]) => href)
    .text(([name]) => name);
}

function age(hours) {
  if (hours < 1) return `${Math.max(0, Math.round(hours * 60))} min`;
  return hours < 48 ? `${Math.round(hours)} h` : `${Math.round(hours / 24)} days`;
}

function strong(text) {
  return Object.assign(document.createElement("strong"), { textContent: text });
}
