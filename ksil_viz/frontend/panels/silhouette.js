// The silhouette plot: sorted bands, the two averages, hover and the brush.
import { isPin } from "../lib/changes.js";
import { assign, fill, svg, watcher } from "../lib/dom.js";
import { count, fixed, shortNames, textWidth } from "../lib/format.js";
import { between, depthOfEach, depths, frameAt } from "../lib/frames.js";
import { drag, isTouch } from "../lib/pointer.js";
import { clamp, linear, mix, sum } from "../lib/scale.js";
import { bottomAxis, line, surface, text } from "../lib/surface.js";
import { LABEL_HEIGHT, axisCeiling, axisFloor, bandPath, lanes, outlinePath } from "./bands.js";
import { movedMarks } from "./moved.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Frames} from "../lib/types.js" */
/** @import {Lane} from "./bands.js" */

/**
 * @typedef {object} View
 * @property {Frames} frames
 * @property {number} [position] may lie between two frames
 * @property {number} [equal] from 0, heights by size, to 1, equal heights
 * @property {boolean} [averages] whether to draw micro and macro
 * @property {number} [focus] a cluster to bring forward, or -1
 */

const [TOP, BOTTOM, MOST_LABELS] = [22, 34, 45];
const FEW_MARKED = 20;
const LABEL =
  "Silhouette plot. Drag to select rows: left of zero for the negative ones, and with Shift to " +
  "add. Or move with the arrow keys, extend with Shift and select with Enter.";

/** @param {Card} card */
export function silhouettePlot(card, { upToOne = false } = {}) {
  const [axis, bands, marks, lines, cursor] = [0, 1, 2, 3, 4].map(() => svg("g"));
  const brush = svg("rect", { class: "ksil-brush", height: 0 });
  const changed = movedMarks(card, 2.2, () => bands);
  const layers = [axis, bands, marks, lines, changed.element, brush, cursor];
  const area = surface(card, "silhouette", LABEL, ...layers);
  const [newAxis, newBands, newCursor] = [watcher(), watcher(), watcher()];
  let view = /** @type {Required<View>} */ ({});
  let x = linear([0, 1], [0, 1]);
  /** @type {Lane[]} */
  let placed = [];
  /** @type {string[]} */
  let labels = [];
  const frame = () => frameAt(view.frames, view.position);

  /** @param {View} next */
  function update({ frames, position = 0, equal = NaN, focus = -1, averages = true }) {
    view = { frames, position, equal, focus, averages };
    const { width, height } = area;
    const { selected, hover } = card.state;
    if (!width) return;
    const isResult = position === frames.best;
    if (newAxis(frames, isResult, width, height)) drawAxis(isResult);
    const moved = newBands(
      frames,
      position,
      String(equal),
      focus,
      averages,
      selected,
      card.state.baseline,
      width,
      height,
    );
    if (moved) drawBands();
    changed.update(frames, position, tipOf, placed);
    if (newCursor(hover) || moved) drawCursor();
  }

  /** @param {boolean} isResult or else the axis holds every frame, and so stays put in playback */
  function drawAxis(isResult) {
    const { names, sizes, metric } = view.frames;
    const values = isResult ? frame().values : view.frames.values;
    const rows = Math.min(names.length, MOST_LABELS);
    area.element.style.minHeight = `${TOP + BOTTOM + rows * (LABEL_HEIGHT + 3)}px`;
    const left = Math.min(Math.max(...names.map(textWidth)) + 10, area.width * 0.3);
    labels = shortNames(names, left - 9);
    const right = 44 + Math.max(22, textWidth(count(sizes.reduce((a, b) => Math.max(a, b)))));
    x = linear([axisFloor(values), upToOne ? 1 : axisCeiling(values)], [left, area.width - right]);
    const ends = [area.height - BOTTOM, TOP - 3];
    const zero = line([x(0), ends[0]], [x(0), ends[1]], "zero");
    const preview =
      card.state.scene.preview && text("Preview", x.range[1] - 2, ends[0] - 6, "preview end halo");
    fill(axis, bottomAxis(x, ends, `silhouette (${metric})`), zero, preview);
  }

  function drawBands() {
    const { frames, position, equal, focus } = view;
    const { from, to, share } = between(frames, position);
    const [now, bottom] = [frame(), area.height - BOTTOM - 3];
    const even = sum(from.sizes) / from.sizes.length;
    const sizes = Array.from(from.sizes, (size, c) =>
      mix(mix(size, to.sizes[c], share), even, equal || 0),
    );
    placed = lanes(frames.order, sizes, TOP, bottom);
    let labelled = -Infinity;
    const drawn = placed.map((lane) => {
      const { cluster, middle } = lane;
      const d = bandPath(from.bands()[cluster], to.bands()[cluster], share, lane, x);
      const color = frames.colors[cluster];
      const faded = card.state.selected || (focus >= 0 && focus !== cluster);
      const roomy = middle - labelled >= LABEL_HEIGHT - 3;
      if (roomy) labelled = middle;
      return svg(
        "g",
        { "data-cluster": frames.names[cluster], "data-size": now.sizes[cluster] },
        svg("path", {
          d,
          fill: color,
          stroke: color,
          class: "ksil-band",
          opacity: faded ? 0.28 : 1,
        }),
        labels[cluster] !== frames.names[cluster] && svg("title", {}, frames.names[cluster]),
        roomy && [
          text(labels[cluster], x.range[0] - 6, middle + 4, "name end"),
          text(count(now.sizes[cluster]), area.width - 38, middle + 4, "tick end"),
          text(fixed(now.means[cluster], 2), area.width - 1, middle + 4, "end"),
        ],
      );
    });
    fill(bands, drawn);
    fill(marks, card.state.selected && placed.map(markedBars), placed.map(pinnedOutline));
    drawAverages(mix(from.micro, to.micro, share), mix(from.macro, to.macro, share), bottom);
  }

  /** @param {number} micro @param {number} macro @param {number} bottom */
  function drawAverages(micro, macro, bottom) {
    // The labels lean away from each other, and both keep clear of the column heads.
    const room = textWidth("macro") + 4;
    const split = clamp(x((micro + macro) / 2), room, x.range[1] - room);
    const average = (/** @type {string} */ name, /** @type {number} */ value, left = false) => {
      const at = left ? Math.min(x(value) + 12, split - 3) : Math.max(x(value) - 12, split + 3);
      const place = clamp(at, left ? room : 0, x.range[1] - (left ? 0 : room - 3));
      return [
        line([x(value), TOP - 6], [x(value), bottom + 3], `rule ${name}`),
        text(name, place, TOP - 10, `name ${name}${left ? " end" : ""}`),
      ];
    };
    const level = x(mix(micro, macro, view.equal));
    fill(
      lines,
      view.averages && [
        !Number.isNaN(level) && line([level, TOP - 6], [level, bottom + 3], "level"),
        ...[micro, macro].map((value) => line([x(value), TOP], [x(value), bottom], "backing")),
        ...average("micro", micro, micro < macro),
        ...average("macro", macro, macro <= micro),
      ],
      text("rows", area.width - 38, TOP - 10, "tick end"),
      text("mean", area.width - 1, TOP - 10, "tick end"),
    );
  }

  /** The selected rows in full colour: each pixel as strongly as its rows are selected. */
  function markedBars(/** @type {Lane} */ { cluster, top, height }) {
    const [now, deep] = [frame(), depths(view.frames, frame(), cluster)];
    const rows = now.rows()[cluster];
    const slices = clamp(Math.round(height), 1, rows.length);
    const bars = Array.from({ length: slices }, () => ({ rows: 0, selected: 0, value: 0 }));
    rows.forEach((row, at) => {
      const bar = bars[Math.min(Math.floor(deep[at] * slices), slices - 1)];
      bar.rows++;
      if (!card.state.selected?.[row]) return;
      bar.selected++;
      bar.value = now.silhouette(row);
    });
    const few = card.state.selectedCount <= FEW_MARKED; // then each one must show
    const drawn = bars.map(({ rows, selected, value }, at) => {
      const [y, thick] = [top + (at * height) / slices, Math.max(height / slices, 1)];
      const d = `M${x(0)},${y}H${x(value)}v${thick}H${x(0)}Z`;
      return selected > 0 && svg("path", { d, opacity: few ? 1 : Math.max(selected / rows, 0.12) });
    });
    return svg("g", { fill: view.frames.colors[cluster], class: "ksil-marked" }, drawn);
  }

  /** The edge of the pin's band, stretched over its partner's lane. @param {Lane} lane */
  function pinnedOutline(lane) {
    const pin = card.state.baseline;
    const at = pin?.slots.indexOf(view.frames.slots[lane.cluster]) ?? -1;
    if (!pin?.outlines || !isPin(pin) || at < 0) return null;
    const length = pin.outlines.length / pin.slots.length;
    const d = outlinePath(pin.outlines.subarray(at * length, (at + 1) * length), lane, x);
    return svg("path", { d, class: "ksil-pinned" });
  }

  /** Where a row's bar ends. @param {number} row */
  function tipOf(row) {
    const now = frame();
    const lane = placed.find(({ cluster }) => cluster === now.codes[row]);
    const depth = depthOfEach(view.frames, now)[row];
    return lane && depth >= 0 ? [x(now.silhouette(row)), lane.top + depth * lane.height] : null;
  }

  function drawCursor() {
    const tip = card.state.hover && tipOf(card.state.hover.row);
    const end = tip && svg("circle", { cx: tip[0], cy: tip[1], r: 3, class: "ksil-cursor" });
    fill(cursor, tip && line([x(0), tip[1]], tip, "cursor"), end);
  }

  /** @param {number} y */
  function rowAt(y) {
    const lane = placed.find(({ top, height }) => y >= top - 3 && y <= top + height + 3);
    if (!lane) return undefined;
    const deep = depths(view.frames, frame(), lane.cluster);
    const gaps = deep.map((depth) => Math.abs(lane.top + depth * lane.height - y));
    return frame().rows()[lane.cluster][gaps.indexOf(gaps.reduce((a, b) => Math.min(a, b), 1e9))];
  }

  /** @param {number | undefined} row @param {number[]} place */
  function hoverOn(row, place) {
    const shown = { frames: view.frames, frame: view.position, ...area.inWindow(place) };
    card.update({ hover: row === undefined ? null : { row, ...shown } });
  }

  /** @param {number} low @param {number} high */
  function selectBetween(low, high, { negative = false, add = false } = {}) {
    const spans = placed
      .map(({ cluster, top, height }) => [
        cluster,
        ...[low, high].map((y) => clamp((y - top) / height, 0, 1)),
      ])
      .filter(([, start, stop]) => stop > start);
    const rows = spans.flatMap(([cluster, start, stop]) => {
      const deep = depths(view.frames, frame(), cluster);
      return [...frame().rows()[cluster]].filter((_, at) => deep[at] >= start && deep[at] <= stop);
    });
    const picked = negative ? rows.filter((row) => frame().silhouette(row) < 0) : rows;
    card.select(picked, { query: { bands: spans, frame: frame().at, negative }, add });
  }

  /** @param {PointerEvent} down */
  function onpointerdown(down) {
    if (down.button) return;
    const [from, start] = area.locate(down);
    const add = down.shiftKey || down.ctrlKey || down.metaKey;
    let [ends, negative] = [[start, start], false];
    const move = (/** @type {PointerEvent} */ event) => {
      const [to, end] = area.locate(event);
      ends = [start, end].sort((a, b) => a - b);
      // A box that lies mostly left of zero, and not just over the names.
      negative = (from + to) / 2 < x(0) && Math.max(from, to) > x.range[0];
      const width = (negative ? x(0) : x.range[1]) - x.range[0];
      assign(brush, { x: x.range[0], width, y: ends[0], height: ends[1] - ends[0] });
      card.update({ hover: null });
    };
    const end = (/** @type {boolean} */ moved) => {
      if (moved) return selectBetween(ends[0], ends[1], { negative, add });
      card.select([rowAt(start) ?? []].flat(), { add });
      if (isTouch(down)) hoverOn(rowAt(start), [from, start]);
    };
    drag(down, { move, end, over: () => assign(brush, { height: 0 }) });
  }

  let anchor = -1;
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const rows = placed.flatMap(({ cluster }) => [...frame().rows()[cluster]]);
    const page = Math.ceil(rows.length / 20);
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: 1e9,
      Home: -1e9,
    };
    const step = { ...steps, Enter: 0 }[event.key];
    if (step === undefined || event.ctrlKey || (step === 0 && event.shiftKey)) return;
    event.preventDefault();
    const at = clamp(rows.indexOf(card.state.hover?.row ?? -1) + step, 0, rows.length - 1);
    if ((step !== 0 && !event.shiftKey) || anchor < 0) anchor = at;
    hoverOn(rows[at], tipOf(rows[at]) ?? [0, 0]);
    if (at !== anchor) {
      const ys = [anchor, at].map((each) => tipOf(rows[each])?.[1] ?? 0);
      selectBetween(Math.min(...ys) - 1e-3, Math.max(...ys) + 1e-3);
    } else if (step === 0) {
      card.select([rows[at]]);
    }
  }

  assign(area.element, {
    tabindex: 0,
    onpointerdown,
    onkeydown,
    onpointermove(/** @type {PointerEvent} */ event) {
      if (!event.buttons && placed.length)
        hoverOn(rowAt(area.locate(event)[1]), area.locate(event));
    },
    onpointerleave: (/** @type {PointerEvent} */ event) =>
      isTouch(event) || card.update({ hover: null }),
    onblur: () => card.update({ hover: null }),
  });
  return { element: area.element, update };
}
