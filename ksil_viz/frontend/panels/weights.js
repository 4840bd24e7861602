// Weight against silhouette in one frame: what the weighting and the sensitivity do.
import { box, fill, svg, watcher } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { linear, pathThrough } from "../lib/scale.js";
import { bottomAxis, leftAxis, line, surface, text } from "../lib/surface.js";
import { explained } from "../lib/terms.js";
import { axisFloor } from "./bands.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Frame} from "../lib/frames.js" */
/** @import {Frames} from "../lib/types.js" */

const MOST_POINTS = 150;

/** Say how many of the rows on screen count for little. @param {Frame} frame @param {number} sensitivity */
function lightRows({ rows, weights }, sensitivity) {
  if (sensitivity === 0) return "At sensitivity 0 every row weighs 1.";
  const drawn = rows().flatMap((each) => [...each]);
  const light = drawn.filter((row) => (weights?.[row] ?? 0) < 255 / 2).length;
  const share = `${count(light)} of these ${count(drawn.length)} rows weigh under half`;
  return `At sensitivity ${count(Number(sensitivity.toFixed(2)))}, ${share} as much as their cluster's best.`;
}

/** @param {Card} card */
export function weightCurve(card) {
  const drawing = svg("g");
  const area = surface(card, "weights", "Each row's weight against its silhouette", drawing);
  const [caption, isNew, newCaption] = [box("hint weighed"), watcher(), watcher()];
  return {
    elements: [area.element, caption],
    /** @param {Frames} frames @param {number} at @param {number} sensitivity */
    update(frames, at, sensitivity) {
      const { hover } = card.state;
      if (!area.width || !isNew(frames, at, hover?.row, area.width, area.height)) return;
      const frame = frameAt(frames, at);
      if (newCaption(frame)) fill(caption, explained(lightRows(frame, sensitivity)));
      const x = linear([axisFloor(frames.values), 1], [40, area.width - 8]);
      const y = linear([0, 1], [area.height - 34, 16]);
      const place = (/** @type {number} */ row) => [
        x(frame.silhouette(row)),
        y((frame.weights?.[row] ?? 0) / 255),
      ];
      const curves = frame.rows().map((rows, cluster) => {
        const stride = Math.ceil(rows.length / MOST_POINTS);
        const points = [...rows].filter((_, at) => at % stride === 0 || at === rows.length - 1);
        const d = pathThrough(points.map(place));
        return svg("path", { d, class: "ksil-trail", stroke: frames.colors[cluster] });
      });
      const [cx, cy] = hover ? place(hover.row) : [NaN];
      fill(
        drawing,
        bottomAxis(x, y.range, "silhouette"),
        leftAxis(y, x.range, "weight", [0, 0.5, 1]),
        line([x.range[0], y(1)], [x.range[1], y(1)], "truth"),
        text("k-means: all equal", x.range[0] + 2, y(1) - 5, "tick"),
        curves,
        !Number.isNaN(cx) && svg("circle", { cx, cy, r: 4, class: "ksil-cursor" }),
      );
    },
  };
}
