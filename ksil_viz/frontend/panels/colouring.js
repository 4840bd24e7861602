// What a point's colour shows, and the key to it.
import { svg } from "../lib/dom.js";
import { clamp } from "../lib/scale.js";
import { text } from "../lib/surface.js";
import { ramp, rgb } from "./paint.js";
/** @import {Frame} from "../lib/frames.js" */
/** @import {Frames} from "../lib/types.js" */

const KEY_WIDTH = 64;

/**
 * @param {string} by "cluster", "silhouette" or "weight"
 * @param {Frames} frames @param {Frame} frame
 * @param {{noise: string, diverging: string[]}} palette
 * @returns {{colorOf: (row: number) => number[], key: (x: number, y: number) => SVGElement[]}}
 */
export function colouring(by, frames, frame, palette) {
  const noise = rgb(palette.noise);
  if (by === "cluster") {
    const colors = frames.colors.map(rgb);
    return { colorOf: (row) => colors[frame.codes[row]] ?? noise, key: () => [] };
  }
  const weights = by === "weight" && frame.weights;
  const shades = ramp(weights ? palette.diverging.slice(1) : palette.diverging);
  // Negative values are rare and small, so their side of the scale is steeper.
  const ofValue = (/** @type {number} */ value) => (1 + (value < 0 ? 2 * value - 0.2 : value)) / 2;
  const shade = (/** @type {number} */ share) =>
    shades[Math.round(clamp(share, 0, 1) * 63)] ?? noise;
  return {
    colorOf: (row) => shade(weights ? weights[row] / 255 : ofValue(frame.silhouette(row))),
    key: (x, y) => [
      text(`${by} ${weights ? "0" : "−1"}`, x - KEY_WIDTH - 14, y + 7, "tick end halo"),
      ...shades.map((_, at) => {
        const fill = `rgb(${shade(weights ? at / 63 : ofValue(at / 31.5 - 1))})`;
        return svg("rect", { x: x - KEY_WIDTH - 10 + at, y, width: 1.5, height: 7, fill });
      }),
      text("1", x, y + 7, "tick end halo"),
    ],
  };
}
