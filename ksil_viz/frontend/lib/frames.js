// One partition out of a payload's frames, with what the panels derive from it.
import { NO_SILHOUETTE, silhouetteOf } from "./codec.js";
import { clamp, mix, range, sum } from "./scale.js";
/** @import {Frames} from "./types.js" */

const ROW_SPAN = 2 ** 21;
const VALUE_SPAN = 2 ** 16;

/** @typedef {ReturnType<typeof cut>} Frame */
/** @type {WeakMap<Frames, Frame[]>} */
const known = new WeakMap();

/** The frame nearest to a position. @param {Frames} frames @param {number} position */
export function frameAt(frames, position) {
  const at = clamp(Math.round(position), 0, frames.count - 1);
  const cuts = known.get(frames) ?? [];
  known.set(frames, cuts);
  return (cuts[at] ??= cut(frames, at));
}

/** The frames on either side of a position, and how far it is between them. */
export function between(/** @type {Frames} */ frames, /** @type {number} */ position) {
  const [from, to] = [Math.floor(position), Math.ceil(position)].map((at) => frameAt(frames, at));
  return { from, to, share: position % 1 };
}

/** A centroid's place at a position. @param {Frames} frames @param {number} cluster */
export function centerAt(frames, cluster, position = 0) {
  const { from, to, share } = between(frames, position);
  return [0, 1].map((axis) => {
    const at = 2 * cluster + axis;
    return mix(from.centers?.[at] ?? NaN, to.centers?.[at] ?? NaN, share);
  });
}

/** Micro's share `alpha` blends the two averages. @param {{micro: number, macro: number}} scores */
export function objectiveOf({ micro, macro }, /** @type {number} */ alpha) {
  return mix(macro, micro, alpha);
}

/** @param {Frames} frames @param {number} at */
function cut(frames, at) {
  /** @template {Int8Array | Uint8Array | Int16Array | Int32Array | Float32Array | Float64Array} T
   * @param {T} array */
  const part = (array) => {
    const length = array.length / frames.count;
    return /** @type {T} */ (array.subarray(at * length, (at + 1) * length));
  };
  const [codes, values] = [part(frames.codes), part(frames.values)];
  const [sizes, means] = [part(frames.sizes), part(frames.means)];
  const k = sizes.length;
  /** @type {Int32Array[] | undefined} */
  let ranked;
  /** @type {Int16Array[] | undefined} */
  let bands;
  const rows = () => (ranked ??= rank(codes, values, k));
  return {
    at,
    codes,
    values,
    sizes,
    means,
    caveats: frames.caveats[at],
    weights: frames.weights && part(frames.weights),
    centers: frames.centers && part(frames.centers),
    micro: sum(means.map((mean, cluster) => mean * sizes[cluster])) / sum(sizes),
    macro: sum(means) / k,
    /** Each cluster's drawn rows, highest silhouette first. */
    rows,
    /** Each cluster's packed silhouettes, highest first, standing for all its rows. */
    bands() {
      const outlines = frames.outlines && part(frames.outlines);
      const length = (outlines?.length ?? 0) / k;
      return (bands ??= outlines
        ? range(k).map((cluster) => outlines.subarray(cluster * length, (cluster + 1) * length))
        : rows().map((band) => Int16Array.from(band, (row) => values[row])));
    },
    silhouette: (/** @type {number} */ row) => silhouetteOf(values[row]),
  };
}

/**
 * One numeric sort of cluster, value and row together is far quicker than a comparator.
 * @param {Int8Array | Int16Array} codes @param {Int16Array} values @param {number} k
 */
function rank(codes, values, k) {
  const keys = new Float64Array(codes.length);
  const counts = new Int32Array(k);
  let scored = 0;
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] < 0 || values[row] === NO_SILHOUETTE) continue;
    keys[scored++] = (codes[row] * VALUE_SPAN + 32767 - values[row]) * ROW_SPAN + row;
    counts[codes[row]]++;
  }
  const sorted = keys.subarray(0, scored).sort();
  const rows = new Int32Array(scored);
  for (let at = 0; at < scored; at++) rows[at] = sorted[at] % ROW_SPAN;
  let stop = 0;
  return Array.from(counts, (count) => rows.subarray(stop, (stop += count)));
}

/**
 * How far down its band each drawn row of a cluster lies, from 0 to 1.
 * @param {Frames} frames @param {Frame} frame @param {number} cluster
 */
export function depths(frames, frame, cluster) {
  const [rows, band] = [frame.rows()[cluster], frame.bands()[cluster]];
  if (!frames.outlines) return Float32Array.from(rows, (_, at) => (at + 0.5) / rows.length);
  let step = 0;
  return Float32Array.from(rows, (row) => {
    const value = frame.values[row];
    while (step < band.length - 2 && band[step + 1] > value) step++;
    const within = clamp((band[step] - value) / (band[step] - band[step + 1] || 1), 0, 1);
    return (step + within) / (band.length - 1);
  });
}

/** @type {WeakMap<Frame, Float32Array>} */
const knownDepths = new WeakMap();

/** The same by row, with -1 for one that is in no band. @param {Frames} frames @param {Frame} frame */
export function depthOfEach(frames, frame) {
  const found = knownDepths.get(frame) ?? new Float32Array(frame.codes.length).fill(-1);
  if (!knownDepths.has(frame)) {
    frame
      .rows()
      .forEach((rows, cluster) =>
        depths(frames, frame, cluster).forEach((depth, at) => (found[rows[at]] = depth)),
      );
  }
  knownDepths.set(frame, found);
  return found;
}

/** The rows for which a test holds. @param {number} length @param {(row: number) => unknown} test */
export function rowsWhere(length, test) {
  return range(length).filter(test);
}
