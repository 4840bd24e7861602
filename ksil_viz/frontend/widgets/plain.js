// The layout for a card that has the usual add-ons and nothing of its own to show.
import { box } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { findingList } from "../panels/findings.js";
import { focusOf } from "../panels/focus.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { averages, gradeTile, scores } from "../panels/scores.js";
import { clusterSheet } from "../panels/sheet.js";
import { silhouettePlot } from "../panels/silhouette.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {LayOut} from "../card/widget.js" */

/**
 * @param {Card} card @param {ReturnType<typeof clusterSheet>} [sheet]
 * @param {() => void} [onPick] after a finding's rows are selected @returns {ReturnType<LayOut>}
 */
export default function plain(card, sheet = clusterSheet(card), onPick) {
  const grade = gradeTile(card);
  const [numbers, bands, points] = [scores(grade.element), silhouettePlot(card), mapPanel(card)];
  const findings = findingList(card, { unfolded: 2, onPick });
  return {
    showsSelection: true,
    body: [
      box("summary findings-row", numbers.element, findings.element),
      box("panels medium", panel("Silhouettes", bands.element), points.element),
      sheet.element,
    ],
    draw({ result: { frames }, scene }) {
      const frame = frameAt(frames, frames.best);
      numbers.update(averages(frame), frame.caveats, scene.preview);
      grade.update();
      findings.update();
      bands.update({ frames, position: frames.best, focus: focusOf(card) });
      points.update(frames, frames.best);
      sheet.update();
    },
  };
}
