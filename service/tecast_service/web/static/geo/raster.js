// A day's maps as a picture of one moment.

/** @import { Cube, Grid } from "../answers.js" */
/** @import { LayerName } from "../layers.js" */
import { colourer, LAYERS } from "../layers.js";
import { DAY } from "../time.js";

const [WIDTH, HEIGHT] = [576, 288];

/**
 * Gaps stay clear. `low` and `high` are the least and the greatest value.
 * @param {Grid} grid @param {LayerName} layer @param {number} time
 * @returns Null if there is no value at all.
 */
export function paint(grid, layer, time) {
  const map = mapAt(grid, grid[layer] ?? [], time);
  const values = map.flat().filter(Number.isFinite);
  if (!values.length) return null;
  const [image, colourOf] = [new ImageData(WIDTH, HEIGHT), colourer(LAYERS[layer].scale)];
  const pixels = new Uint32Array(image.data.buffer);
  const [north, latStep] = [grid.lat[0], grid.lat[1] - grid.lat[0]];
  for (let y = 0; y < HEIGHT; y++) {
    const row = (90 - (180 * (y + 0.5)) / HEIGHT - north) / latStep;
    const line = grid.lon.map((_, column) =>
      between(Math.min(Math.max(row, 0), map.length - 1), (node) => map[node][column]),
    );
    for (let x = 0; x < WIDTH; x++) {
      pixels[y * WIDTH + x] = colourOf(
        between(((x + 0.5) / WIDTH) * (line.length - 1), (node) => line[node]),
      );
    }
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return { canvas, low: Math.min(...values), high: Math.max(...values) };
}

/**
 * The two nearest maps, each turned with the sun, as the service reads them.
 * @param {Grid} grid @param {Cube} cube @param {number} time
 */
function mapAt(grid, cube, time) {
  const epochs = grid.times.map(Date.parse);
  const position =
    ((time - epochs[0]) / (epochs[epochs.length - 1] - epochs[0])) * (epochs.length - 1);
  const lap = grid.lon.length - 1;
  return grid.lat.map((_, row) =>
    grid.lon.map((_, column) =>
      between(position, (epoch) => {
        const turned = column + lap + (lap * (time - epochs[epoch])) / DAY;
        return between(turned, (node) => cube[epoch]?.[row][node % lap] ?? NaN);
      }),
    ),
  );
}

/** Linear interpolation. @param {number} position @param {(node: number) => number} valueAt */
function between(position, valueAt) {
  const node = Math.floor(position + 1e-9);
  const [value, share] = [valueAt(node), position - node];
  return share > 1e-9 ? value + share * (valueAt(node + 1) - value) : value;
}
