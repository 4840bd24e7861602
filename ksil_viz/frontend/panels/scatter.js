// The rows in a plane, with centroids, hover, the lasso, zoom and pan.
import { assign, fill, html, svg, watcher } from "../lib/dom.js";
import { count, previewNote } from "../lib/format.js";
import { centerAt, frameAt, rowsWhere } from "../lib/frames.js";
import { drag, isTouch } from "../lib/pointer.js";
import { clamp, linear, mix, pathThrough, range } from "../lib/scale.js";
import { SECOND_LINE, bottomAxis, leftAxis, leftMargin, surface, text } from "../lib/surface.js";
import { cellBorders, middles, names, pinnedCenters, toPixels, trails } from "./centroids.js";
import { colouring } from "./colouring.js";
import { movedMarks } from "./moved.js";
import { painter } from "./paint.js";
import { evenOut, inside, padded } from "./plane.js";
import { labelling } from "./ticks.js";
import { viewport } from "./viewport.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Frames} from "../lib/types.js" */
/** @import {Scale} from "../lib/scale.js" */
/** @import {Scales} from "./centroids.js" */

/**
 * @typedef {object} View
 * @property {Frames} frames
 * @property {number} [position] where the centroids are; may lie between two frames
 * @property {number} [shown] the frame whose rows are shown, if not the nearest
 * @property {string} [colorBy]
 * @property {number} [weighed] from 0 to 1, how far point size shows weight
 * @property {number} [focus] a cluster to bring forward, or -1
 * @property {boolean} [ahead] whether to show where the centroids will go
 */

/**
 * @typedef {object} Options
 * @property {ReturnType<typeof viewport>} [port] to share zoom with another plot
 * @property {boolean} [cells] draw the borders between centroids, where they are true
 * @property {number[][]} [domains] a fixed outline, in place of the data's
 * @property {(cluster: number, to: number[]) => void} [onDragStart] a starting centroid moved
 * @property {(scales: Scales) => SVGElement[]} [annotate] draws about the selection
 */

const [TOP, RIGHT, BOTTOM, REACH] = [4, 4, 34, 14];
const LABEL =
  "Scatter plot. Drag to lasso rows, with Ctrl to add. Plus and minus zoom, arrows pan, and 0 resets.";

/** @param {Card} card @param {Options} [options] */
export function scatterPlot(card, { port = viewport(card), ...options } = {}) {
  const [axis, marks, notes, cursor] = [0, 1, 2, 3].map(() => svg("g"));
  const lasso = svg("path", { class: "ksil-brush" });
  const moved = movedMarks(card, 3.2, () => canvas);
  const window = svg("svg", {}, moved.element, marks, lasso, cursor); // a nested SVG clips to the plot's box
  const area = surface(card, "scatter", LABEL, axis, window, notes);
  const canvas = html("canvas");
  const paint = painter(canvas);
  area.element.prepend(canvas);
  area.element.append(port.buttons());
  const [newPlane, newAxis, newPoints, newMarks, newCursor] = range(5).map(watcher);
  const titles = () => card.state.scene.axes.map(({ title }) => title);
  newPlane(...titles());
  let view = /** @type {Required<View>} */ ({});
  let scales = { x: linear([0, 1], [0, 1]), y: linear([0, 1], [0, 1]) };
  const placeOf = (/** @type {number} */ row) =>
    toPixels(scales, [card.state.scene.x[row], card.state.scene.y[row]]);

  /** @param {View} next */
  function update(next) {
    const { frames, colorBy = "cluster", weighed = 0, focus = -1, ahead = true } = next;
    const position = Math.min(next.position ?? 0, frames.count - 1);
    const shown = frameAt(frames, next.shown ?? position).at;
    view = { frames, position, shown, colorBy, weighed, focus, ahead };
    const { scene, selected, hover, shading } = card.state;
    if (!area.width) return;
    if (newPlane(...titles())) port.reset();
    if (newAxis(scene, port.shown, area.width, area.height)) drawAxes();
    const looks = [
      frames,
      view.shown,
      colorBy,
      shading,
      weighed,
      focus,
      selected,
      devicePixelRatio,
    ];
    if (newPoints(scales, ...looks)) drawPoints();
    moved.update(frames, position, placeOf, scales);
    if (newMarks(scales, frames, position, selected, ahead, card.state.baseline)) drawMarks();
    if (newCursor(scales, hover)) fill(cursor, ring(hover?.row ?? -1));
  }

  /** @param {number} row or -1 */
  function ring(row) {
    const [cx, cy] = placeOf(row);
    return (
      row >= 0 && Number.isFinite(cx + cy) && svg("circle", { cx, cy, r: 6, class: "ksil-cursor" })
    );
  }

  function drawAxes() {
    const { scene } = card.state;
    const height = area.height - TOP - BOTTOM - (scene.axes[0].levels.length ? SECOND_LINE : 0);
    const outline = options.domains ?? scene.axes.map(({ extent }) => padded(extent));
    // Only where distances are the true ones is a unit as long on both axes.
    // That may cost room only where borders or rings are drawn, which must look right.
    const [even, most] = [scene.faithful, options.cells || options.annotate ? 4 : 1.25];
    const fitted = (/** @type {number} */ left) =>
      port.apply(even ? evenOut(outline, [area.width - left - RIGHT, height], most) : outline);
    const labels = (/** @type {number} */ at, /** @type {Scale} */ scale) =>
      labelling(scene.axes[at], scale, outline[at]);
    const sketch = labels(1, linear(fitted(44)[1], [height, 0]));
    const left = leftMargin(sketch.values, true, sketch.label);
    const [xs, ys] = fitted(left);
    const [across, up] = [
      [left, area.width - RIGHT],
      [TOP + height, TOP],
    ];
    scales = { x: linear(xs, across), y: linear(ys, up) };
    const size = { x: left, y: TOP, width: across[1] - left, height };
    assign(window, { ...size, viewBox: Object.values(size).join(" ") });
    const [below, beside] = [labels(0, scales.x), labels(1, scales.y)];
    fill(
      axis,
      bottomAxis(below.scale, up, scene.axes[0].title, below.values, below.label),
      leftAxis(beside.scale, across, scene.axes[1].title, beside.values, beside.label),
    );
  }

  function drawPoints() {
    const { scene, selected } = card.state;
    const { frames, shown, colorBy, weighed, focus } = view;
    const [frame, { x, y }, length] = [frameAt(frames, shown), scales, scene.x.length];
    const { colorOf, key } = colouring(card, colorBy, frames, frame);
    const base = clamp((52 * port.shown.zoom ** 0.4) / Math.sqrt(length), 1.1, 3.4);
    const isFront = (/** @type {number} */ row) =>
      selected
        ? selected[row] === 1
        : frame.codes[row] >= 0 && (focus < 0 || frame.codes[row] === focus);
    const back = selected || focus >= 0 ? 0.16 : 0.45;
    paint.clear(x.range, y.range);
    for (const front of [false, true]) {
      for (let row = 0; row < length; row++) {
        if (isFront(row) !== front) continue;
        const weight = weighed && frame.weights ? frame.weights[row] / 255 : 1;
        // Among thousands, a selected row or one of a tiny cluster would be lost at the usual size.
        const rare = selected ? card.state.selectedCount < 500 : frame.sizes[frame.codes[row]] < 20;
        const full = front && rare ? Math.max(base, 2.8) : base;
        const radius = weight < 1 ? full * mix(1, 0.25 + 0.75 * Math.sqrt(weight), weighed) : full;
        paint.dot(x(scene.x[row]), y(scene.y[row]), radius, colorOf(row), front ? 0.75 : back);
      }
    }
    paint.show();
    const sample = previewNote(scene) || `${count(length)} of ${count(scene.total)} rows drawn`;
    fill(
      notes,
      length < scene.total &&
        text(sample, x.range[0] + 4, TOP + 12, scene.preview ? "preview halo" : "tick halo"),
      key(x.range[1] - 4, y.range[0] - 12),
    );
  }

  const flagged = (/** @type {number} */ row) => `M${placeOf(row)}m-5,4h10l-5,-9Z`;

  function drawMarks() {
    const { frames, position } = view;
    const { scene, selected, selectedCount } = card.state;
    const places = frames.centers
      ? frames.names.map((_, cluster) => centerAt(frames, cluster, position))
      : middles(frames, scene);
    fill(
      marks,
      options.cells && scene.faithful && cellBorders(frames, scales, position),
      options.annotate?.(scales),
      svg("path", { d: [...scene.far].map(flagged).join(""), class: "ksil-far" }),
      pinnedCenters(card.state.baseline, scales),
      frames.centers && trails(frames, scales, position, view.ahead),
      names(frames, scales, places),
      !options.annotate && ring(selectedCount === 1 ? (selected?.indexOf(1) ?? -1) : -1),
    );
  }

  /** The nearest of some places, if one is in reach. @param {number[]} to @param {number} length */
  function nearest(to, length, place = placeOf) {
    let [best, least] = [-1, REACH ** 2];
    for (let at = 0; at < length; at++) {
      const [x, y] = place(at);
      const squared = (x - to[0]) ** 2 + (y - to[1]) ** 2;
      if (squared < least) [best, least] = [at, squared];
    }
    return best;
  }

  /** The starting centroid that can be dragged from a place, or -1. @param {number[]} place */
  function handleAt(place) {
    if (!options.onDragStart || !card.live || !card.state.scene.faithful) return -1;
    const start = (/** @type {number} */ cluster) =>
      toPixels(scales, centerAt(view.frames, cluster));
    return nearest(place, view.frames.names.length, start);
  }

  const toData = (/** @type {number[]} */ [x, y]) => [
    scales.x.invert(clamp(x, scales.x.range[0], scales.x.range[1])),
    scales.y.invert(clamp(y, scales.y.range[1], scales.y.range[0])),
  ];
  const toShares = (/** @type {number[]} */ [x, y]) => [
    linear(scales.x.range, [0, 1])(x),
    linear(scales.y.range, [0, 1])(y),
  ];

  /** A click also turns the wheel on, and two reset the zoom, so it never wipes a selection. */
  function click(/** @type {number} */ row, /** @type {boolean} */ add) {
    if (row >= 0 && (add || card.state.selectedCount <= 1)) card.select([row], { add });
  }

  /** @param {PointerEvent} down */
  function onpointerdown(down) {
    if (down.button) return;
    const path = [area.locate(down)];
    const handle = handleAt(path[0]);
    const panning = port.panning || down.shiftKey;
    const move = (/** @type {PointerEvent} */ event) => {
      const [before, now] = [path[path.length - 1], area.locate(event)];
      path.push(now);
      card.update({ hover: null });
      if (handle >= 0) options.onDragStart?.(handle, toData(now));
      else if (panning) port.panBy(toShares(before).map((at, axis) => at - toShares(now)[axis]));
      else assign(lasso, { d: `${pathThrough(path)}Z` });
    };
    const end = (/** @type {boolean} */ moved) => {
      const { x, y } = card.state.scene;
      const add = down.ctrlKey || down.metaKey;
      if (!moved) click(nearest(path[0], x.length), add);
      if (!moved && isTouch(down)) hoverOn(nearest(path[0], x.length), down);
      if (!moved || handle >= 0 || panning) return;
      const polygon = path.map(toData);
      card.select(
        rowsWhere(x.length, (row) => inside(polygon, x[row], y[row])),
        { query: { lasso: polygon }, add },
      );
    };
    drag(down, { move, end, over: () => assign(lasso, { d: null }) });
  }

  /** A finger on a centroid, or while panning, may set off in any direction. */
  function ontouchstart(/** @type {TouchEvent} */ event) {
    const onTool = /** @type {Element} */ (event.target).closest("button");
    const held = port.panning || handleAt(area.locate(event.touches[0])) >= 0;
    if (held && !onTool && event.touches.length === 1) event.preventDefault();
  }

  /** @param {number} row @param {PointerEvent} event */
  function hoverOn(row, { clientX: x, clientY: y }) {
    card.update({ hover: row < 0 ? null : { row, frames: view.frames, frame: view.shown, x, y } });
  }

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    if (event.buttons || !view.frames) return;
    const grabbing = handleAt(area.locate(event)) >= 0;
    const row = grabbing ? -1 : nearest(area.locate(event), card.state.scene.x.length);
    area.element.style.cursor = grabbing || port.panning ? "grab" : "";
    hoverOn(row, event);
  }

  /** A plain wheel scrolls the notebook, unless the plot has been clicked. */
  function onwheel(/** @type {WheelEvent} */ event) {
    if (!event.ctrlKey && !event.metaKey && !area.element.matches(":focus")) return;
    event.preventDefault();
    port.zoomBy(2 ** (-clamp(event.deltaY, -100, 100) / 250), toShares(area.locate(event)));
  }

  const onpointerleave = (/** @type {PointerEvent} */ event) =>
    isTouch(event) || card.update({ hover: null });
  const listeners = { onpointerdown, onpointermove, onpointerleave, ontouchstart, onwheel };
  assign(area.element, {
    tabindex: 0,
    ...listeners,
    onkeydown: port.onkeydown,
    ondblclick: port.reset,
  });
  area.element.lastChild?.addEventListener("dblclick", (event) => event.stopPropagation());
  return { element: area.element, update };
}
