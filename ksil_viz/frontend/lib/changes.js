// Which rows differ between the result and an earlier clustering. Paired clusters share a slot.
import { frameAt, rowsWhere } from "./frames.js";
import { sum } from "./scale.js";
/** @import {Earlier, Frames, Scene} from "./types.js" */

export const [NOISE, ABSENT] = [-1, -2];

/** @typedef {{from: number, to: number, rows: number, moved: boolean}} Stream */
/** @typedef {{earlier: Earlier, drawn: number[], count: number, streams: Stream[]}} Changes */

/** @type {WeakMap<Earlier, Changes & {frames: Frames}>} */
const known = new WeakMap();

/**
 * The `drawn` rows that changed cluster, the `count` of all that did, and the streams, largest first.
 * @param {Earlier} earlier @param {Frames} frames @returns {Changes}
 */
export function changesSince(earlier, frames) {
  const found = known.get(earlier);
  if (found?.frames === frames) return found;
  const { codes } = frameAt(frames, frames.best);
  const isMove = (/** @type {number} */ from, /** @type {number} */ to) =>
    from !== ABSENT && to !== ABSENT && earlier.slots[from] !== frames.slots[to];
  const streams = earlier.streams
    .map(([from, to, rows]) => ({ from, to, rows, moved: isMove(from, to) }))
    .sort((one, other) => other.rows - one.rows);
  const drawn = rowsWhere(codes.length, (row) => isMove(earlier.codes[row], codes[row]));
  const count = sum(streams.map(({ rows, moved }) => (moved ? rows : 0)));
  known.set(earlier, { earlier, drawn, count, streams, frames });
  return changesSince(earlier, frames);
}

/** @typedef {{frames: Frames, scene: Scene, settings: Record<string, unknown>}} Shown */

/**
 * Compare two results as Python would, for a saved page. It can count only the rows that it draws.
 * @param {Earlier["kind"]} kind @param {Shown} before @param {Shown} after @returns {Earlier}
 */
export function earlierOf(kind, before, after) {
  const { names, slots, colors, best } = before.frames;
  const [then, now] = [frameAt(before.frames, best), frameAt(after.frames, after.frames.best)];
  const places = new Map(Array.from(before.scene.rows, (row, at) => [row, at]));
  const from = Array.from(after.scene.rows, (row) => places.get(row) ?? -1);
  const codes = Int16Array.from(from, (at) => then.codes[at] ?? ABSENT);
  /** @type {Map<string, number>} */
  const counts = new Map();
  codes.forEach((code, row) => {
    const pair = `${code} ${now.codes[row]}`;
    counts.set(pair, (counts.get(pair) ?? 0) + 1);
  });
  const pairs = Object.keys(after.settings).map((name) => [
    name,
    [before.settings[name], after.settings[name]],
  ]);
  const isSamePlane = JSON.stringify(before.scene.axes) === JSON.stringify(after.scene.axes);
  const isUnmoved = String(then.centers) === String(now.centers) && now.centers;
  return {
    kind,
    // Every fit numbers its clusters afresh, so a number gives way to its partner's.
    names: names.map((name, at) =>
      /^\d+$/.test(name)
        ? (after.frames.names[after.frames.slots.indexOf(slots[at])] ?? name)
        : name,
    ),
    old_names: names,
    slots,
    colors,
    codes,
    values: Int16Array.from(from, (at) => then.values[at]),
    streams: [...counts].map(([pair, rows]) => [...pair.split(" ").map(Number), rows]),
    rows: after.scene.rows.length,
    is_other_space: !isSamePlane || before.frames.metric !== after.frames.metric,
    micro: then.micro,
    macro: then.macro,
    outlines: kind === "pin" ? outlinesOf(then.bands()) : null,
    centers: kind === "pin" && isSamePlane ? then.centers : null,
    settings: Object.fromEntries(pairs.filter(([, [one, other]]) => `${one}` !== `${other}`)),
    reason: isUnmoved ? "the same iteration won" : "",
  };
}

/** Bands of one length, one after another. @param {Int16Array[]} bands */
function outlinesOf(bands, length = 200) {
  return Int16Array.from({ length: bands.length * length }, (_, at) => {
    const band = bands[Math.floor(at / length)];
    return band[Math.round(((at % length) / (length - 1)) * (band.length - 1))];
  });
}

/** Whether the user has chosen this clustering to compare with. @param {Earlier | null} [earlier] */
export function isPin(earlier) {
  return earlier?.kind === "pin" || earlier?.kind === "labels";
}

/** @type {Record<Earlier["kind"], string>} */
export const CALLED = {
  move: "the result before",
  pin: "the pin",
  labels: "the pin",
  "k-means": "k-means",
  saved: "the saved clusters",
};
