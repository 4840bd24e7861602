// The lesson's arithmetic, written out: the two sums, and one row's silhouette.
import { box, fill, html, svg, watcher } from "../lib/dom.js";
import { amount, fixed, measure } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { pathThrough, sum } from "../lib/scale.js";
import { distanceDigits, meanDigits, silhouetteFrom } from "../lib/sums.js";
import { text } from "../lib/surface.js";
import { explained } from "../lib/terms.js";
import { toPixels } from "./centroids.js";
/** @import {State} from "../lib/card-types.js" */
/** @import {Frames, LessonResult} from "../lib/types.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Scales} from "./centroids.js" */

const MOST_SPOKES = 60;
const TERMS_ARE =
  "Each cluster's mean counts once for each of its rows in micro, and once in macro.";

/** The row being worked out: the selection, if it is one scored row; else -1. @param {State} state */
function pickedRow({ selected, selectedCount, result }) {
  const row = selected && selectedCount === 1 ? selected.indexOf(1) : -1;
  return result.frames.codes[row] >= 0 ? row : -1;
}

export function sums() {
  const element = box("sums");
  /**
   * @param {Pick<Frames, "names" | "colors" | "order">} frames
   * @param {{totals: ArrayLike<number>, means: ArrayLike<number>, micro: number, macro: number}} scores
   */
  function draw(
    frames,
    { micro, macro, ...scores },
    { counting = "", veiled = false, note = "" } = {},
  ) {
    const [sizes, means] = [Array.from(scores.totals), Array.from(scores.means)];
    const digits = meanDigits(means, sizes);
    /** @param {string} name @param {number} value @param {number[]} weights @param {boolean} active */
    const written = (name, value, weights, active) => {
      const terms = frames.order.flatMap((c, at) => {
        const style = `border-color:${frames.colors[c]}`;
        const term = `${amount(weights[c])} × ${fixed(means[c], digits)}`;
        return [
          at ? " + " : "",
          html("span", { class: "ksil-term", style, title: frames.names[c] }, term),
        ];
      });
      return html(
        "div",
        { class: "ksil-sum", "data-score": name, "aria-current": String(active) },
        box(`score-name key-${name}`, explained(name)),
        box("score-value", veiled ? "?" : fixed(value)),
        html("span", {}, "= (", terms, `) /\u00a0${amount(sum(weights))}`),
      );
    };
    fill(
      element,
      written("micro", micro, sizes, counting === "rows"),
      written(
        "macro",
        macro,
        Array.from(sizes, () => 1),
        counting === "clusters",
      ),
      box("hint", TERMS_ARE),
      box("caveats", note),
    );
  }
  return { element, draw };
}

export function rowWorking() {
  const element = html("div", { class: "ksil-working", role: "status" });
  const isNew = watcher();
  /** @param {State} state */
  function update(state) {
    const row = pickedRow(state);
    if (!isNew(state.result, row)) return;
    if (row < 0) {
      fill(
        element,
        box(
          "hint",
          "Pick a point to see its a and its b as rings, and how they give its silhouette.",
        ),
      );
      return;
    }
    const { frames, a, b, neighbors } = /** @type {LessonResult} */ (state.result);
    const [cluster, digits] = [frames.codes[row], distanceDigits(a[row], b[row])];
    const [own, other, larger] = [a[row], b[row], Math.max(a[row], b[row])].map((distance) =>
      measure(distance, digits),
    );
    const alone = frames.sizes[cluster] === 1;
    const [name, neighbour] = [frames.names[cluster], frames.names[neighbors[row]]];
    const working = alone
      ? "Alone in its cluster, so s = "
      : a[row] + b[row] === 0
        ? "Both are 0, so s = "
        : `s = (${other} − ${own}) / ${larger} = `;
    const line = (/** @type {Child[]} */ ...parts) => html("div", {}, parts);
    fill(
      element,
      !alone && line(html("b", {}, `a = ${own}`), `, its mean distance to the rest of ${name}`),
      line(html("b", {}, `b = ${other}`), `, to its neighbour ${neighbour}`),
      line(working, html("b", {}, fixed(alone ? 0 : silhouetteFrom(a[row], b[row]), 2))),
    );
  }
  return { element, update };
}

/**
 * Spokes from the picked row to its own and its neighbour cluster, and rings at distances a and b.
 * @param {State} state @param {Scales} scales
 */
export function spokes(state, scales) {
  const row = pickedRow(state);
  if (row < 0) return [];
  const { scene } = state;
  const { frames, a, b, neighbors } = /** @type {LessonResult} */ (state.result);
  const place = (/** @type {number} */ at) => toPixels(scales, [scene.x[at], scene.y[at]]);
  const [cx, cy] = place(row);
  const sides = [
    { name: "b", cluster: neighbors[row], distance: b[row], side: 1 },
    { name: "a", cluster: frames.codes[row], distance: a[row], side: -1 },
  ];
  const drawn = sides.flatMap(({ name, cluster, distance, side }) => {
    const rows = [...frameAt(frames, 0).rows()[cluster]];
    const some = rows.filter((_, at) => at % Math.ceil(rows.length / MOST_SPOKES) === 0);
    const d = some.map((other) => pathThrough([[cx, cy], place(other)])).join("");
    const stroke = frames.colors[cluster];
    const [rx, ry] = [scales.x(distance) - scales.x(0), scales.y(0) - scales.y(distance)];
    const ring = [
      svg("ellipse", { cx, cy, rx, ry, stroke, class: "ksil-trail", "data-ring": name }),
      text(name, cx + side * (rx + 7), cy + 4, "name halo large middle"),
    ];
    return [svg("path", { d, stroke, class: "ksil-spokes" }), ...(scene.faithful ? ring : [])];
  });
  return [...drawn, svg("circle", { cx, cy, r: 5, class: "ksil-cursor" })];
}
