// The geometry of the silhouette plot. `geometry/bands.py` does the same for matplotlib.
import { silhouetteOf } from "../lib/codec.js";
import { clamp, mix, pathThrough, range, sum } from "../lib/scale.js";
/** @import {Scale} from "../lib/scale.js" */

export const LABEL_HEIGHT = 13;
const THINNEST = 1.5;

/** @typedef {{cluster: number, top: number, height: number, middle: number}} Lane */

/**
 * Share the height among the bands, by size, leaving each a lane tall enough for its label.
 * @param {number[]} order @param {number[]} sizes by cluster @param {number} top @param {number} bottom
 * @returns {Lane[]}
 */
export function lanes(order, sizes, top, bottom) {
  const gap = Math.min(5, (0.12 * (bottom - top)) / order.length);
  const room = bottom - top - gap * (order.length - 1);
  const least = Math.min(LABEL_HEIGHT - gap, (0.9 * room) / order.length);
  let scale = room / sum(sizes);
  for (let before = Infinity; scale < before;) {
    before = scale;
    const wide = sizes.filter((size) => size * before >= least);
    scale = (room - least * (sizes.length - wide.length)) / sum(wide);
  }
  let edge = top;
  return order.map((cluster) => {
    const lane = Math.max(sizes[cluster] * scale, least);
    const height = Math.max(sizes[cluster] * scale, Math.min(THINNEST, lane));
    const middle = edge + lane / 2;
    edge += lane + gap;
    return { cluster, top: middle - height / 2, height, middle };
  });
}

/** A band's silhouette at a depth from 0 to 1. @param {Int16Array} band @param {number} depth */
function valueAt(band, depth) {
  return silhouetteOf(band[clamp(Math.floor(depth * band.length), 0, band.length - 1)] ?? 0);
}

/**
 * The outline of a band that is `share` of the way from one frame's to the next's.
 * @param {Int16Array} from @param {Int16Array} to @param {number} share
 * @param {Lane} lane @param {Scale} x
 */
export function bandPath(from, to, share, { top, height }, x) {
  const steps = Math.max(1, Math.min(Math.max(from.length, to.length), Math.ceil(2 * height)));
  const edge = (/** @type {number} */ depth) =>
    x(mix(valueAt(from, depth), valueAt(to, depth), share)).toFixed(1);
  let path = `M${x(0).toFixed(1)},${top.toFixed(1)}`;
  for (let step = 0; step < steps; step++) {
    path += `H${edge((step + 0.5) / steps)}V${(top + (height * (step + 1)) / steps).toFixed(1)}`;
  }
  // The lowest row gets a bar of its own, so that one in 100,000 still shows.
  return `${path}H${x(0).toFixed(1)}ZM${x(0).toFixed(1)},${(top + height).toFixed(1)}H${edge(1)}`;
}

/** The right edge of a band alone. @param {Int16Array} band @param {Lane} lane @param {Scale} x */
export function outlinePath(band, { top, height }, x) {
  const steps = Math.ceil(height / 2);
  const at = (/** @type {number} */ depth) => [
    clamp(x(valueAt(band, depth)), x.range[0], x.range[1]),
    top + depth * height,
  ];
  return pathThrough(range(steps + 1).map((step) => at(step / steps)));
}

/** The left end of the axis: a round number below the lowest value of any frame. */
export function axisFloor(/** @type {Int16Array} */ values) {
  let lowest = 0;
  for (const packed of values) if (silhouetteOf(packed) < lowest) lowest = silhouetteOf(packed);
  return clamp(Math.floor(lowest * 10 - 0.2) / 10, -1, -0.1);
}

/** Its right end, in steps so wide that a slider seldom moves it. */
export function axisCeiling(/** @type {Int16Array} */ values) {
  let highest = 0;
  for (const packed of values) if (packed > highest) highest = packed;
  return clamp(Math.ceil(silhouetteOf(highest) * 5) / 5, 0.2, 1);
}
