import { box, html, say } from "../lib/dom.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { findingList } from "../panels/findings.js";
import { focusOf } from "../panels/focus.js";
import { kChart } from "../panels/k-chart.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { averages, gradeTile, scores } from "../panels/scores.js";
import { clusterSheet } from "../panels/sheet.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { timeline } from "../panels/timeline.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {Averages, RunResult} from "../lib/types.js" */

/**
 * The two averages. The objective has a tile of its own only if it is neither.
 * @param {Averages} frame @param {Averages} baseline @param {number} alpha
 */
function withObjective(frame, baseline, alpha) {
  const value = objectiveOf(frame, alpha);
  const own = { value, gain: value - objectiveOf(baseline, alpha), note: "vs k-means" };
  const [micro, macro] = averages(frame);
  if (alpha === 0) return [micro, { ...macro, ...own, isObjective: true }];
  if (alpha === 1) return [{ ...micro, ...own, isObjective: true }, macro];
  return [micro, macro, { name: "objective", ...own }];
}

/** @type {LayOut} */
export default (card) => {
  const grade = gradeTile(card);
  const [numbers, bands, points] = [scores(grade.element), silhouettePlot(card), mapPanel(card)];
  const [findings, sheet] = [findingList(card), clusterSheet(card)];
  const time = timeline(card);
  const pick = (/** @type {number} */ k) => card.change({ n_clusters: k });
  const curve = kChart(card, { pick, compact: true, holds: true });
  const curveNote = html("div", { class: "ksil-hint ksil-corner" });
  return {
    showsSelection: true,
    body: [
      box("summary lead", numbers.element, box("mini", curve.element, curveNote)),
      box("panels high", panel("Silhouettes", bands.element), points.element),
      time.element,
      sheet.element,
      findings.element,
    ],
    draw({ result, k_curve: overK, scene }) {
      const { frames, alpha, baseline } = /** @type {RunResult} */ (result);
      const { ks, curves, notes, recommended } = overK;
      const position = time.update([{ name: "K-Sil", frames }], alpha);
      const frame = frameAt(frames, position);
      // Merged or saved clusters are no run, and have no k-means beside them.
      const shown = baseline ? withObjective(frame, baseline, alpha) : averages(frame);
      time.element.hidden = !baseline;
      numbers.update(shown, frame.caveats, scene.preview);
      bands.update({ frames, position, focus: focusOf(card) });
      points.update(frames, position);
      grade.update(recommended === card.get("n_clusters") ? null : recommended);
      findings.update();
      sheet.update();
      const own = curves.filter(({ name }) => name === "objective");
      curve.update({ ks, curves: own, title: "", recommended, chosen: card.get("n_clusters") });
      say(curveNote, notes.join(" "));
    },
  };
};
