import { box, html, say } from "../lib/dom.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { findingList } from "../panels/findings.js";
import { focusOf } from "../panels/focus.js";
import { kChart } from "../panels/k-chart.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { averages, scores } from "../panels/scores.js";
import { clusterSheet } from "../panels/sheet.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { timeline } from "../panels/timeline.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {RunResult} from "../lib/types.js" */

/** @type {LayOut} */
export default (card) => {
  const [numbers, bands, points] = [scores(), silhouettePlot(card), mapPanel(card)];
  const [findings, sheet] = [findingList(card), clusterSheet(card)];
  const time = timeline(card);
  const pick = (/** @type {number} */ k) => card.change({ n_clusters: k });
  const curve = kChart(card, { pick, compact: true, holds: true });
  const curveNote = html("div", { class: "ksil-hint ksil-corner" });
  return {
    showsSelection: true,
    body: [
      box("summary", numbers.element, box("mini", curve.element, curveNote)),
      box("panels high", panel("Silhouettes", bands.element), points.element),
      time.element,
      findings.element,
      sheet.element,
    ],
    draw({ result, k_curve: overK, scene }) {
      const { frames, alpha, baseline } = /** @type {RunResult} */ (result);
      const { ks, curves, notes } = overK;
      const position = time.update([{ name: "K-Sil", frames }], alpha);
      const frame = frameAt(frames, position);
      const gains = Object.entries({ micro: 1, macro: 0, objective: alpha }).map(
        ([name, share]) => {
          const value = objectiveOf(frame, share);
          return (
            baseline && {
              name,
              value,
              gain: value - objectiveOf(baseline, share),
              note: "vs k-means",
            }
          );
        },
      );
      // Merged or saved clusters are no run, and have no k-means beside them.
      const shown = baseline ? gains.filter((each) => each !== null) : averages(frame);
      time.element.hidden = !baseline;
      numbers.update(shown, frame.caveats, scene.preview);
      bands.update({ frames, position, focus: focusOf(card) });
      points.update(frames, position);
      findings.update();
      sheet.update();
      curve.update({ ks, curves, title: "", chosen: frames.members.flat().length });
      say(curveNote, notes.join(" "));
    },
  };
};
