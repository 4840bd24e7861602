import { widget } from "../card/widget.js";
import { box, html, say } from "../lib/dom.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { kChart } from "../panels/k-chart.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { scores } from "../panels/scores.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { timeline } from "../panels/timeline.js";
/** @import {Curves, RunResult} from "../lib/types.js" */

export default widget((card) => {
  const [numbers, bands, points] = [scores(), silhouettePlot(card), scatterPlot(card)];
  const refusals = box("hint refusals");
  const time = timeline(card, { tools: [box("guard", card.control("guard", true), refusals)] });
  const pick = (/** @type {number} */ k) => card.change({ n_clusters: k });
  const curve = kChart(card, { pick, compact: true, holds: true });
  const curveNote = html("div", { class: "ksil-hint ksil-corner" });
  const axes = ["x", "y", "color_by"].map((name) => card.control(name, true));
  return {
    body: [
      box("summary", numbers.element, box("mini", curve.element, curveNote)),
      box(
        "panels",
        panel("Silhouettes", bands.element),
        panel("Centroids", points.element, ...axes),
      ),
      time.element,
    ],
    draw({ result, extras, scene }) {
      const { frames, alpha, baseline } = /** @type {RunResult} */ (result);
      const { ks, curves, notes } = /** @type {Curves} */ (extras);
      const position = time.update([{ name: "K-Sil", frames }], alpha);
      const frame = frameAt(frames, position);
      const shown = Object.entries({ micro: 1, macro: 0, objective: alpha }).map(
        ([name, share]) => {
          const value = objectiveOf(frame, share);
          return { name, value, gain: value - objectiveOf(baseline, share), note: "vs k-means" };
        },
      );
      numbers.update(shown, frame.caveats, scene.preview);
      bands.update({ frames, position });
      points.update({ frames, position, colorBy: card.get("color_by") });
      curve.update({ ks, curves, title: "", chosen: frames.names.length });
      say(curveNote, notes.join(" "));
      const refused = frames.refused.filter(Boolean).length;
      say(refusals, refused ? `× ${refused} refused` : "");
    },
  };
});
