// What a point's colour shows, and the key to it.
import { svg } from "../lib/dom.js";
import { clipped, measure, shortNames, textWidth } from "../lib/format.js";
import { clamp, range } from "../lib/scale.js";
import { text } from "../lib/surface.js";
import { ramp, rgb } from "./paint.js";
/** @import {Frame} from "../lib/frames.js" */
/** @import {Card} from "../lib/card-types.js" */
/** @import {Column, Frames} from "../lib/types.js" */

/** @typedef {{colorOf: (row: number) => number[], key: (x: number, y: number) => SVGElement[]}} Colouring */
/** @typedef {{noise: string, diverging: string[], sequential: string[], classes: string[]}} Palette */

const KEY_WIDTH = 64;
const FEW_VALUES = 2;
const TAIL = 0.02; // of the rows at each end, so that a far value does not use up the scale

/** @param {Card} card @param {string} by @param {Frames} frames @param {Frame} frame @returns {Colouring} */
export function colouring({ shell: { palette }, state }, by, frames, frame) {
  const noise = rgb(palette.noise);
  const { weights } = frame;
  if (by === "weight" && weights) {
    const shades = palette.diverging.slice(1);
    return graded(by, [0, 1], (row) => weights[row] / 255, ramp(shades), noise);
  }
  if (by === "silhouette") {
    // Negative values are rare and small, so their side of the scale is steeper.
    const shades = ramp(palette.diverging);
    const steeper = shades.map((_, at) => shades[at < 32 ? Math.max(2 * at - 38, 0) : at]);
    return graded(by, [-1, 1], frame.silhouette, steeper, noise);
  }
  const columns = [state.shading?.column, ...state.scene.columns];
  const column = columns.find((each) => [String(by), `column ${by}`].includes(each?.name ?? ""));
  if (column && by !== "cluster") return byColumn(column, palette);
  // Until the values are in, no colour must pass for them.
  const colors = ["cluster", "weight"].includes(by) ? frames.colors.map(rgb) : [];
  const waiting = (/** @type {number} */ x, /** @type {number} */ y) =>
    colors.length ? [] : [text(`${by}: not known yet`, x, y + 7, "tick end halo")];
  return { colorOf: (row) => colors[frame.codes[row]] ?? noise, key: waiting };
}

/** @param {Column} column @param {Palette} palette */
function byColumn(column, palette) {
  const { name, values, words } = column;
  const known = Float64Array.from(values).filter(Number.isFinite).sort();
  const isShare = name === "co-assignment";
  if (words || (!isShare && new Set(known).size <= FEW_VALUES)) return classed(column, palette);
  const at = (/** @type {number} */ share) => known[Math.round(share * (known.length - 1))];
  const inner = at(TAIL) < at(1 - TAIL) ? [at(TAIL), at(1 - TAIL)] : [at(0), at(1)];
  // Rows with a low co-assignment are the ones to be seen, so they get the strong end.
  const shades = ramp(isShare ? palette.sequential.toReversed() : palette.sequential);
  return graded(name, isShare ? [0, 1] : inner, (row) => values[row], shades, rgb(palette.noise));
}

/**
 * @param {string} name @param {number[]} ends @param {(row: number) => number} valueOf
 * @param {number[][]} shades @param {number[]} missing @returns {Colouring}
 */
function graded(name, [low, high], valueOf, shades, missing) {
  const step = (/** @type {number} */ value) => clamp((value - low) / (high - low), 0, 1) * 63;
  const [from, to] = [measure(low, 3), measure(high, 3)];
  return {
    colorOf: (row) => shades[Math.round(step(valueOf(row)))] ?? missing,
    key(x, y) {
      const left = x - textWidth(to) - 4 - KEY_WIDTH;
      return [
        text(`${clipped(name, 150)} ${from}`, left - 4, y + 7, "tick end halo"),
        ...shades.map((shade, at) =>
          svg("rect", { x: left + at, y, width: 1.5, height: 7, fill: `rgb(${shade})` }),
        ),
        text(to, x, y + 7, "tick end halo"),
      ];
    },
  };
}

/** The commonest values in colour, and the others in grey. @param {Column} column @param {Palette} palette */
function classed({ values, words }, { classes, noise }) {
  const wordOf = (/** @type {number} */ value) =>
    words ? words[value] : Number.isNaN(value) ? "" : measure(value);
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const kept = [...counts]
    .filter(([value]) => wordOf(value))
    .sort((a, b) => b[1] - a[1])
    .slice(0, classes.length)
    .map(([value]) => value)
    .sort((a, b) => a - b);
  const colors = new Map(kept.map((value, at) => [value, rgb(classes[at])]));
  const others = counts.size > kept.length ? ["other or none"] : [];
  const [labels, grey] = [[...shortNames(kept.map(wordOf), 110), ...others], rgb(noise)];
  return {
    colorOf: (/** @type {number} */ row) => colors.get(values[row]) ?? grey,
    key: (/** @type {number} */ x, /** @type {number} */ y) =>
      range(labels.length).flatMap((at) => {
        const cy = y + 3.5 - 13 * (labels.length - 1 - at);
        const fill = at < kept.length ? classes[at] : noise;
        return [
          text(labels[at], x - 12, cy + 3.5, "end halo"),
          svg("rect", { x: x - 8, y: cy - 4, width: 8, height: 8, rx: 1.5, fill }),
        ];
      }),
  };
}
