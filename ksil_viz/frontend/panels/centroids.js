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

/** For frames without centroids, each cluster's row nearest to its median, which may lie outside it. */
export function middles(/** @type {Frames} */ frames, /** @type {Scene} */ { x, y }) {
  return frameAt(frames, frames.best)
    .rows()
    .map((all) => {
      const rows = all.filter((row) => Number.isFinite(x[row] + y[row]));
      const [mx, my] = [x, y].map(
        (axis) => Float32Array.from(rows, (row) => axis[row]).sort()[rows.length >> 1],
      );
      const away = (/** @type {number} */ row) => Math.abs(x[row] - mx) + Math.abs(y[row] - my);
      const nearest = [...rows].reduce(
        (best, row) => (away(row) < away(best) ? row : best),
        rows[0],
      );
      return [x[nearest], y[nearest]];
    });
}

const [NAME_HEIGHT, NAME_GAP, NAMES_SHARE, MOST_MOVED] = [16, 4, 0.3, 60];
/** Steps from a name's own place, in pixels, the nearest first. */
const STEPS = range(41 * 41)
  .map((at) => [14 * ((at % 41) - 20), 7 * (Math.floor(at / 41) - 20)])
  .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));

/**
 * Name each cluster at the free place nearest to its own, with a line to that if it is far.
 * Past `MOST_MOVED` clusters, a name whose own place is taken is left out.
 * @param {Frames} frames @param {Scales} scales @param {number[][]} places
 */
export function names(frames, scales, places) {
  const [[left, right], [bottom, top]] = [scales.x.range, scales.y.range];
  const points = places.map((place) => toPixels(scales, place));
  const shown = frames.order.filter((at) => {
    const [x, y] = points[at];
    return x >= left && x <= right && y >= top && y <= bottom;
  });
  const room = (NAMES_SHARE * (right - left) * (bottom - top)) / (NAME_HEIGHT * shown.length);
  const labels = shortNames(frames.names, clamp(room, 30, 150));
  const isFew = shown.length <= MOST_MOVED;
  // Boxes, each as its middle and its width: the clusters' own places, and then the names.
  const taken = isFew ? shown.map((at) => [...points[at], frames.centers ? 6 : 30, at]) : [];
  const named = shown.flatMap((cluster) => {
    const [[px, py], width] = [points[cluster], textWidth(labels[cluster]) * 1.1];
    const x0 = clamp(
      px + (frames.centers ? 9 + width / 2 : 0),
      left + width / 2,
      right - width / 2,
    );
    const y0 = clamp(py - 11, top + NAME_HEIGHT / 2, bottom - NAME_HEIGHT / 2);
    const isFree = (/** @type {number} */ x, /** @type {number} */ y) =>
      x === clamp(x, left + width / 2, right - width / 2) &&
      y === clamp(y, top + NAME_HEIGHT / 2, bottom - NAME_HEIGHT / 2) &&
      taken.every(
        ([a, b, w, own]) =>
          (own === cluster && x === x0 && y === y0) ||
          Math.abs(x - a) >= (w + width) / 2 + NAME_GAP ||
          Math.abs(y - b) >= NAME_HEIGHT,
      );
    const step = (isFew ? STEPS : [[0, 0]]).find(([dx, dy]) => isFree(x0 + dx, y0 + dy));
    if (!step) return [];
    const [x, y] = [x0 + step[0], y0 + step[1]];
    taken.push([x, y, width]);
    const [start, base] = [x - width / 2, y + 4];
    const end = [clamp(px, start, start + width), base + 3];
    const d = `${pathThrough([[px, py], end])}M${start},${end[1]}h${width}`;
    const leader = svg("path", { d, class: "ksil-leader", stroke: frames.colors[cluster] });
    const label = text(labels[cluster], start, base, "name halo large");
    return [{ label, leader: Math.hypot(...step) > 7 && leader }];
  });
  return [...named.map(({ leader }) => leader), ...named.map(({ label }) => label)];
}
