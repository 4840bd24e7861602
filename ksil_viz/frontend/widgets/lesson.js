import { box, watcher } from "../lib/dom.js";
import { inLine, previewNote } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { glider } from "../lib/motion.js";
import { rowWorking, spokes, sums } from "../panels/arithmetic.js";
import { byHand } from "../panels/by-hand.js";
import { kChart } from "../panels/k-chart.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { story } from "../panels/story.js";
/** @import {Card, State} from "../lib/card-types.js" */
/** @import {LayOut} from "../card/widget.js" */

// Holds every place that the sliders can put a point, so that the axes never move.
const STAGE = [
  [-9.5, 15.5],
  [-7.5, 7.5],
];
const MORPH_SECONDS = 0.7;

/** The panels for rows that Python has scored: a scenario's, or the teacher's. @param {Card} card */
function scoredRows(card) {
  const equal = () => Number(card.get("counting") === "clusters");
  const morph = glider(card, equal());
  card.listen("counting", () => morph.glide(equal(), MORPH_SECONDS));
  const points = scatterPlot(card, {
    domains: card.state.result.own ? undefined : STAGE,
    annotate: (scales) => spokes(card.state, scales),
  });
  const [bands, curves] = [silhouettePlot(card, { upToOne: true }), kChart(card, { holds: true })];
  const [totals, working, newTotals] = [sums(), rowWorking(), watcher()];
  const veil = box("veil", "The curves appear with the answer.");
  const overK = panel("Which k?", [curves.element, veil]);
  const panels = box(
    "panels",
    panel("The rows", points.element),
    panel(null, bands.element, card.control("counting", true)),
    overK,
  );

  /** @param {State} state @param {boolean} veiled */
  function update(state, veiled) {
    const { result, lesson, course, scene } = state;
    const [{ frames }, counting] = [result, card.get("counting")];
    overK.hidden = !result.own && !course.over_k.includes(card.get("scenario"));
    panels.className = `ksil-panels ksil-${overK.hidden ? "two" : "three"}`;
    points.update({ frames });
    bands.update({ frames, equal: morph.value, averages: !veiled });
    [curves.element.hidden, veil.hidden] = [veiled, !veiled];
    if (!veiled) curves.update({ ...lesson, title: "mean silhouette" });
    if (newTotals(frames, counting, veiled)) {
      const frame = frameAt(frames, 0);
      const preview = scene.preview ? [{ text: previewNote(scene) }] : [];
      totals.draw(frames, frame, {
        counting,
        veiled,
        note: inLine([...preview, ...frame.caveats]),
      });
    }
    working.update(state);
  }
  const arithmetic = box("summary arithmetic", totals.element, working.element);
  return { element: box("lesson", panels, arithmetic), update };
}

/** @type {LayOut} */
export default (card) => {
  const [text, hand, rows] = [story(card), byHand(card), scoredRows(card)];
  if (!card.live) card.listen("scenario", () => card.select([])); // as Python would
  let stage = "rows";

  return {
    body: [text.top, hand.element, rows.element, ...text.bottom],
    draw(state) {
      const veiled = text.update();
      const scenario = state.result.own ? "" : card.get("scenario");
      if (scenario in state.course.steps) stage = scenario;
      else if (!card.isAsking()) stage = "rows"; // until then the result is of the eight points
      hand.element.hidden = stage === "rows" || stage === "quiz";
      rows.element.hidden = stage !== "rows";
      text.top.closest(".ksil-card")?.setAttribute("data-stage", stage);
      if (!hand.element.hidden) hand.update(stage === "two_averages");
      if (!rows.element.hidden) rows.update(state, veiled);
    },
  };
};
