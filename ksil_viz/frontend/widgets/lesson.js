import { box } from "../lib/dom.js";
import { previewNote } from "../lib/format.js";
import { glider } from "../lib/motion.js";
import { kChart } from "../panels/k-chart.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { story } from "../panels/story.js";
import { rowWorking, spokes, sums } from "../panels/arithmetic.js";
/** @import {LayOut} from "../card/widget.js" */

// Holds every place that the sliders can put a point, so that the axes never move.
const STAGE = [
  [-9.5, 15.5],
  [-7.5, 7.5],
];
const MORPH_SECONDS = 0.7;

/** @type {LayOut} */
export default (card) => {
  const equal = () => Number(card.get("counting") === "clusters");
  const morph = glider(card, equal());
  card.listen("counting", () => morph.glide(equal(), MORPH_SECONDS));
  const points = scatterPlot(card, {
    domains: card.state.result.own ? undefined : STAGE,
    annotate: (scales) => spokes(card.state, scales),
  });
  const [bands, curves] = [silhouettePlot(card), kChart(card, { holds: true })];
  const [text, totals, working] = [story(card), sums(), rowWorking()];
  const veil = box("veil", "The curves appear with the answer.");
  if (!card.live) card.listen("scenario", () => card.select([])); // as Python would

  return {
    body: [
      text.element,
      box(
        "lesson",
        box(
          "panels three",
          panel("The rows", points.element),
          panel(null, bands.element, card.control("counting", true)),
          panel("Which k?", [curves.element, veil]),
        ),
        box("summary arithmetic", totals.element, working.element),
      ),
    ],
    draw(state) {
      const { result, lesson } = state;
      const veiled = text.update();
      const { ks, curves: known, notes } = lesson;
      points.update({ frames: result.frames });
      bands.update({ frames: result.frames, equal: morph.value, averages: !veiled });
      [curves.element.hidden, veil.hidden] = [veiled, !veiled];
      if (!veiled) curves.update({ ks, curves: known, notes, title: "mean silhouette" });
      totals.update(result, card.get("counting"), veiled, previewNote(state.scene));
      working.update(state);
    },
  };
};
