// The world map and its colour bar.

const LAYERS = {
  forecast: { title: "Forecast vertical TEC", scheme: "inferno" },
  uncertainty: { title: "Standard deviation of the forecast", scheme: "viridis" },
  observed: { title: "Observed vertical TEC", scheme: "inferno" },
  error: { title: "Forecast minus observed", scheme: "burd" },
};

/** Each layer's maps and colour scale. Forecast and observed share one, so they can be compared. */
export function layersOf(forecast, observed) {
  const peak = (cube) => d3.max(cube.flat(2));
  const domain = [0, Math.max(peak(forecast.vtec), observed ? peak(observed.vtec) : 0)];
  const layers = {
    forecast: { ...LAYERS.forecast, maps: forecast.vtec, domain },
    uncertainty: { ...LAYERS.uncertainty, maps: forecast.rms, domain: [0, peak(forecast.rms)] },
  };
  if (observed) {
    const errors = observed.vtec.map((map, t) =>
      map.map((row, y) => row.map((value, x) => (value === null ? null : forecast.vtec[t][y][x] - value))),
    );
    const reach = d3.quantile(errors.flat(2), 0.995, (error) => Math.abs(error));
    layers.observed = { ...LAYERS.observed, maps: observed.vtec, domain };
    layers.error = { ...LAYERS.error, maps: errors, domain: [-reach, reach] };
  }
  return layers;
}

export function drawMap({ layer, step, time, place, coastlines, width }) {
  const ink = layer.scheme === "burd" ? "#222" : "#fff";
  const [map, sun] = [layer.maps[step], subsolarPoint(time)];
  const plot = Plot.plot({
    width,
    height: width / 2,
    margin: 0,
    x: { domain: [-180, 180], axis: null },
    y: { domain: [-90, 90], axis: null },
    color: { type: "linear", scheme: layer.scheme, domain: layer.domain, clamp: true },
    marks: [
      Plot.raster({ fill: (lon, lat) => bilinear(map, lat, lon), width: 480, height: 240, x1: -180, x2: 180, y1: -90, y2: 90 }),
      Plot.ruleX(d3.range(-150, 180, 30), { stroke: ink, strokeOpacity: 0.1 }),
      Plot.ruleY(d3.range(-60, 90, 30), { stroke: ink, strokeOpacity: 0.1 }),
      Plot.geo(coastlines, { stroke: ink, strokeOpacity: 0.6, strokeWidth: 0.7 }),
      Plot.line(terminator(sun), { stroke: ink, strokeDasharray: "5 5", strokeWidth: 1.2 }),
      Plot.dot([sun], { r: 5, fill: "#fff", stroke: "#000", symbol: "star" }),
      Plot.dot([[place.lon, place.lat]], { r: 7, stroke: "#0b1018", strokeWidth: 5 }),
      Plot.dot([[place.lon, place.lat]], { r: 7, stroke: "#5fe3ff", strokeWidth: 2.5 }),
    ],
  });
  const bar = plot.legend("color", { width, height: 46, label: "TECU", ticks: width / 110, marginLeft: 10, marginRight: 10 });
  return { plot, bar };
}

function bilinear(map, lat, lon) {
  const [row, column] = [(87.5 - lat) / 2.5, (lon + 180) / 5];
  const [y, x] = [Math.min(Math.max(row, 0), 69.999), Math.min(Math.max(column, 0), 71.999)];
  const [top, left] = [Math.floor(y), Math.floor(x)];
  const along = (line) => (line[left] ?? NaN) * (left + 1 - x) + (line[left + 1] ?? NaN) * (x - left);
  return along(map[top]) * (top + 1 - y) + along(map[top + 1]) * (y - top);
}

function terminator([sunLon, sunLat]) {
  const radians = Math.PI / 180;
  const latAt = (lon) => Math.atan(-Math.cos((lon - sunLon) * radians) / Math.tan(sunLat * radians)) / radians;
  return d3.range(-180, 180.5, 0.5).map((lon) => [lon, latAt(lon)]);
}

/** [lon, lat], to about a degree, which is all that a drawn line needs. */
function subsolarPoint(time) {
  const year = (2 * Math.PI * (d3.utcDay.count(d3.utcYear(time), time) - 80)) / 365.25;
  const minutesFast = 9.87 * Math.sin(2 * year) - 7.53 * Math.cos(year) - 1.5 * Math.sin(year);
  const hours = time.getUTCHours() + minutesFast / 60;
  return [((720 - 15 * hours) % 360) - 180, 23.44 * Math.sin(year)];
}
