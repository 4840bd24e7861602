import { box, html, say } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { changeLine } from "../panels/change-line.js";
import { showChanges } from "../panels/changes.js";
import { findingList } from "../panels/findings.js";
import { focusOf } from "../panels/focus.js";
import { kChart } from "../panels/k-chart.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { compared, gradeTile, scores } from "../panels/scores.js";
import { clusterSheet } from "../panels/sheet.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { neighborMatrix, rowTable } from "../panels/tables.js";
import { timeline } from "../panels/timeline.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {RunResult} from "../lib/types.js" */

/** @type {LayOut} */
export default (card) => {
  const grade = gradeTile(card);
  const numbers = scores(grade.element, () => showChanges(card, "baseline"));
  const [changes, bands, points] = [changeLine(card), silhouettePlot(card), mapPanel(card)];
  const sheet = clusterSheet(card, { Neighbours: neighborMatrix, "Worst rows": rowTable });
  const [findings, time] = [findingList(card), timeline(card)];
  const pick = (/** @type {number} */ k) => card.change({ n_clusters: k });
  const curve = kChart(card, { pick, compact: true, holds: true });
  const curveNote = html("div", { class: "ksil-hint ksil-corner" });
  curve.element.title =
    "The recommended k is the largest with separate or distinct groups. It need not score highest.";
  return {
    showsSelection: true,
    counts: "refit",
    body: [
      box("summary lead", numbers.element, box("mini", curve.element, curveNote)),
      changes.element,
      box("panels high", panel("Silhouettes", bands.element), points.element),
      time.element,
      sheet.element,
      findings.element,
    ],
    draw({ result, k_curve: overK, scene, baseline }) {
      const { frames, alpha, is_run: isRun } = /** @type {RunResult} */ (result);
      const { ks, curves, notes, recommended } = overK;
      const position = time.update([{ name: "K-Sil", frames }], alpha);
      const frame = frameAt(frames, position);
      time.element.hidden = !isRun;
      numbers.update(
        compared(frame, baseline, isRun ? alpha : undefined),
        frame.caveats,
        scene.preview,
      );
      changes.update();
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
