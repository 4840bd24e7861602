// The lesson's eight points on squared paper, to be picked and dragged.
import { assign, fill, html, svg, watcher } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { drag } from "../lib/pointer.js";
import { clamp, linear, mix, range } from "../lib/scale.js";
import { line, surface, text } from "../lib/surface.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Scored, written} from "../lib/blackboard.js" */

/**
 * @typedef {{points: number[][], labels: string[], picked: number,
 *   working: (Scored & ReturnType<typeof written>) | null}} View
 */

const MARGIN = 16;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * @param {Card} card @param {(row: number) => void} pick
 * @param {(row: number, to: number[], midway: boolean) => void} move
 */
export function board(card, pick, move) {
  const { board: size, codes } = card.state.course;
  const [paper, marks] = [svg("g"), svg("g")];
  const area = surface(card, "board", "Eight points on squared paper", paper, marks);
  const isNew = watcher();
  let view = /** @type {View} */ ({});
  let [x, y] = [linear([0, 1], [0, 1]), linear([0, 1], [0, 1])];
  const moveTo = (/** @type {number} */ row, /** @type {number[]} */ to, midway = false) =>
    move(
      row,
      to.map((at, axis) => clamp(Math.round(at), 0, size[axis])),
      midway,
    );

  // Buttons lie over the points, so that they take the keyboard and a finger's width.
  const handles = codes.map((_, row) =>
    html("button", {
      type: "button",
      class: "ksil-handle",
      onfocus: () => pick(row),
      onpointerdown(/** @type {PointerEvent} */ down) {
        pick(row);
        const follow = (/** @type {PointerEvent} */ event) => {
          const [left, top] = area.locate(event);
          moveTo(row, [x.invert(left), y.invert(top)], true);
        };
        drag(down, { move: follow, end() {}, over() {} });
      },
      onkeydown(/** @type {KeyboardEvent} */ event) {
        if (!(event.key in ARROWS)) return;
        event.preventDefault();
        const to = view.points[row].map((at, axis) => at + ARROWS[event.key][axis]);
        moveTo(row, to);
      },
    }),
  );
  area.element.append(...handles);

  function drawPaper() {
    const room = [area.width, area.height].map((each) => each - 2 * MARGIN);
    const unit = Math.min(room[0] / size[0], room[1] / size[1]);
    const [left, top] = room.map((each, axis) => MARGIN + (each - unit * size[axis]) / 2);
    x = linear([0, size[0]], [left, left + unit * size[0]]);
    y = linear([0, size[1]], [top + unit * size[1], top]);
    fill(
      paper,
      range(size[0] + 1).map((at) => line([x(at), y.range[0]], [x(at), y.range[1]], "grid")),
      range(size[1] + 1).map((at) => line([x.range[0], y(at)], [x.range[1], y(at)], "grid")),
    );
  }

  /** Lines from the picked point to all others, with their lengths. @param {number[][]} places */
  function rulers(places) {
    const { working, picked } = view;
    if (!working) return [];
    const each = working.others.flatMap((rows, cluster) =>
      rows.map((row, at) => {
        const [from, to] = [places[picked], places[row]];
        const counts = cluster === working.own || cluster === working.neighbor;
        const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
        const share = Math.max(0.5, 1 - 52 / length); // near their far ends the lines lie apart
        const [left, top] = from.map((start, axis) => mix(start, to[axis], share));
        const ruler = line(from, to, counts ? "ruler" : "ruler faint");
        const words = fixed(working.terms[cluster][at], working.decimals);
        const aside = length < 70 && Math.abs(to[0] - from[0]) < 1 ? -26 : 0;
        return [
          assign(ruler, { stroke: card.state.course.colors[cluster] }),
          text(words, left + aside, top + 4, `middle halo ${counts ? "name" : "tick"}`),
        ];
      }),
    );
    return [...each.map(([ruler]) => ruler), ...each.map(([, length]) => length)];
  }

  /** @param {View} next */
  function update(next) {
    view = next;
    const { points, labels, picked, working } = view;
    const { colors } = card.state.course;
    if (!area.width || !isNew(points, picked, colors, !working, area.width, area.height)) return;
    drawPaper();
    const places = points.map(([across, up]) => [x(across), y(up)]);
    const dots = places.flatMap(([cx, cy], row) => [
      svg("circle", { cx, cy, r: 11, stroke: colors[codes[row]], class: "ksil-dot" }),
      text(labels[row], cx, cy + 3.5, "name middle"),
    ]);
    const [cx, cy] = places[picked];
    fill(marks, rulers(places), dots, svg("circle", { cx, cy, r: 15, class: "ksil-cursor" }));
    handles.forEach((handle, row) =>
      assign(handle, {
        style: `left:${places[row][0]}px;top:${places[row][1]}px`,
        "aria-label": `${labels[row]} at ${points[row].join(", ")}. The arrow keys move it.`,
      }),
    );
  }
  return { element: area.element, update };
}
