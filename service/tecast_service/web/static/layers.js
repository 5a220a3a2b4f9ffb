// What the map can show. The scales are fixed, so a colour means the same on every day.

/**
 * @typedef {object} Scale
 * @property {number[]} ticks Drawn at equal distances, so that quiet days and storms both show.
 * @property {string[]} colours One for each tick.
 * @property {string} above The colour of what lies beyond the last tick.
 * @property {string} [below] And before the first, where values can.
 *
 * @typedef {{label: string, title: string, unit: string, meaning: string, scale: Scale}} Layer
 * @typedef {keyof typeof LAYERS} LayerName The API's name of the variable.
 */

const SHADES = 64; // Between two ticks.

/** @satisfies {Record<string, Layer>} */
export const LAYERS = {
  vtec: {
    label: "TEC",
    title: "Vertical TEC",
    unit: "TECU",
    meaning: "The number of free electrons overhead.",
    scale: {
      ticks: [0, 5, 10, 20, 30, 45, 60, 90, 125, 175],
      colours:
        "#000004 #1b0c41 #4a0c6b #781c6d #a52c60 #cf4446 #ed6925 #fb9b06 #f7d13d #fcffa4".split(
          " ",
        ),
      above: "#7df9e8",
    },
  },
  departure: {
    label: "Departure",
    title: "Departure from usual",
    unit: "%",
    meaning: "How far TEC lies from its median at this hour over the 27 days before.",
    scale: {
      ticks: [-100, -50, -25, 0, 25, 50, 100],
      colours: "#2166ac #67a9cf #d1e5f0 #f7f7f7 #fddbc7 #ef8a62 #b2182b".split(" "),
      above: "#52003d",
    },
  },
  rms: {
    label: "Uncertainty",
    title: "Uncertainty of TEC",
    unit: "TECU",
    meaning: "One standard deviation. A forecast is this close about two times in three.",
    scale: {
      ticks: [0, 1, 2, 3, 5, 8, 12, 20],
      colours: "#440154 #46327e #365c8d #277f8e #1fa187 #4ac16d #a0da39 #fde725".split(" "),
      above: "#ff6f3c",
    },
  },
  error: {
    label: "Error",
    title: "Error of the daily forecast",
    unit: "TECU",
    meaning: "What the daily run had forecast, minus what was then observed.",
    scale: {
      ticks: [-40, -20, -10, 0, 10, 20, 40],
      colours: "#542788 #998ec3 #d8daeb #f7f7f7 #fee0b6 #f1a340 #b35806".split(" "),
      above: "#5c1500",
      below: "#0b0b45",
    },
  },
};

export const LAYER_NAMES = /** @type {LayerName[]} */ (Object.keys(LAYERS));

/** A function from a value to its pixel, which is clear for NaN. @param {Scale} scale */
export function colourer({ ticks, colours, above, below = colours[0] }) {
  const shades = colours
    .slice(1)
    .flatMap((to, i) =>
      Array.from({ length: SHADES }, (_, k) => pixel(colours[i], to, k / (SHADES - 1))),
    );
  const [under, over] = [pixel(below), pixel(above)];
  return (/** @type {number} */ value) => {
    if (Number.isNaN(value)) return 0;
    if (value < ticks[0]) return under;
    if (value > ticks[ticks.length - 1]) return over;
    let i = 0;
    while (value > ticks[i + 1]) i++;
    return shades[
      i * SHADES + Math.round(((value - ticks[i]) / (ticks[i + 1] - ticks[i])) * (SHADES - 1))
    ];
  };
}

/** A mix of two colours, as the four bytes of an `ImageData`. @param {string} from */
function pixel(from, to = from, share = 0) {
  const channels = [1, 3, 5].map((at) => {
    const [first, second] = [from, to].map((colour) =>
      Number.parseInt(colour.slice(at, at + 2), 16),
    );
    return first + share * (second - first);
  });
  return new Uint32Array(Uint8ClampedArray.of(...channels, 255).buffer)[0];
}
