// The scatter plot with its menus of projection and colour, and a line on what the map distorts.
import { box, say } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { focusOf } from "./focus.js";
import { scatterPlot } from "./scatter.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Frames} from "../lib/types.js" */

/** @param {Card} card */
export function mapPanel(card) {
  const points = scatterPlot(card);
  const [projection, x, y, colour] = ["projection", "x", "y", "color_by"].map((name) =>
    card.control(name, true),
  );
  const note = box("hint map-note");
  return {
    element: box("panel map", box("panel-head", projection, x, y, colour), points.element, note),
    /** @param {Frames} frames */
    update(frames, position = 0) {
      x.hidden = y.hidden = card.get("projection") !== "pca";
      const { far, note: words } = card.state.scene;
      say(
        note,
        far.length
          ? `△ marks ${counted(far.length, "far row")}, drawn at the edge. ${words}`
          : words,
      );
      points.update({ frames, position, focus: focusOf(card), colorBy: card.get("color_by") });
    },
  };
}
