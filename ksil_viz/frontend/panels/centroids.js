// What the scatter draws over its points: centroids with their trails, cells, and names.
import { isPin } from "../lib/changes.js";
import { svg } from "../lib/dom.js";
import { shortNames, textWidth } from "../lib/format.js";
import { centerAt, frameAt } from "../lib/frames.js";
import { clamp, pathThrough, range } from "../lib/scale.js";
import { text } from "../lib/surface.js";
import { cells } from "./plane.js";
/** @import {Scale} from "../lib/scale.js" */
/** @import {Earlier, Frames, Scene} from "../lib/types.js" */

/** @typedef {{x: Scale, y: Scale}} Scales */

/** @param {Scales} scales @param {number[]} point */
export function toPixels({ x, y }, point) {
  return [x(point[0]), y(point[1])];
}

/** @param {number[]} place @param {number} r */
const diamond = ([x, y], r) => `M${x},${y - r}l${r},${r}l${-r},${r}l${-r},${-r}Z`;

/** A faint outline where each of the pin's centres lies. @param {Earlier | null} pin @param {Scales} scales */
export function pinnedCenters(pin, scales) {
  const centers = isPin(pin) ? [...(pin?.centers ?? [])] : [];
  const places = range(centers.length / 2).map((at) => toPixels(scales, centers.slice(2 * at)));
  return svg("path", { d: places.map((at) => diamond(at, 10)).join(""), class: "ksil-pinned" });
}

/** The path so far in full, and faintly the path to come. @param {Frames} frames @param {Scales} scales */
export function trails(frames, scales, position = 0, ahead = true) {
  return frames.order.map((cluster) => {
    const place = (/** @type {number} */ at) => toPixels(scales, centerAt(frames, cluster, at));
    const whole = range(frames.count).map(place);
    const [x, y] = place(position);
    const d = pathThrough([...whole.slice(0, Math.floor(position) + 1), [x, y]]);
    const color = frames.colors[cluster];
    return svg(
      "g",
      { "data-centroid": frames.names[cluster] },
      ahead && svg("path", { d: pathThrough(whole), class: "ksil-trail-ahead" }),
      svg("path", { d, class: "ksil-trail-edge" }),
      svg("path", { d, class: "ksil-trail", stroke: color }),
      svg("circle", { cx: whole[0][0], cy: whole[0][1], r: 3.5, class: "ksil-origin" }),
      svg("path", { d: diamond([x, y], 7), class: "ksil-centroid", fill: color }),
    );
  });
}

/** @param {Frames} frames @param {Scales} scales */
export function cellBorders(frames, scales, position = 0) {
  const centers = range(frames.names.length).map((cluster) => centerAt(frames, cluster, position));
  return cells(centers, scales.x.domain, scales.y.domain).map((cell, cluster) => {
    const d = cell.length ? `${pathThrough(cell.map((corner) => toPixels(scales, corner)))}Z` : "";
    return svg("path", { d, class: "ksil-cell", fill: frames.colors[cluster] });
  });
}

/** Each cluster's median drawn point, for frames without centroids. */
export function middles(/** @type {Frames} */ frames, /** @type {Scene} */ scene) {
  return frameAt(frames, frames.best)
    .rows()
    .map((rows) =>
      [scene.x, scene.y].map((axis) => {
        const known = Float32Array.from(rows, (row) => axis[row]).filter(Number.isFinite);
        return known.sort()[known.length >> 1];
      }),
    );
}

/**
 * Name clusters beside their places, skipping a name that would cover another.
 * @param {Frames} frames @param {Scales} scales @param {number[][]} places
 */
export function names(frames, scales, places) {
  /** @type {number[][]} */
  const taken = [];
  const [[left, right], [bottom, top]] = [scales.x.range, scales.y.range];
  const labels = shortNames(frames.names, 110);
  return frames.order.flatMap((cluster) => {
    const [px, py] = toPixels(scales, places[cluster]);
    if (!(px >= left && px <= right && py >= top && py <= bottom)) return [];
    const label = labels[cluster];
    const width = textWidth(label) * 1.1;
    const x = clamp(frames.centers ? px + 9 : px - width / 2, left + 2, right - width - 2);
    const y = [-7, 16]
      .map((lift) => clamp(py + lift, top + 12, bottom - 3))
      .find(
        (y) => !taken.some(([a, b, c]) => x < b + 4 && x + width + 4 > a && Math.abs(y - c) < 13),
      );
    if (y === undefined) return [];
    taken.push([x, x + width, y]);
    return [text(label, x, y, "name halo large")];
  });
}
