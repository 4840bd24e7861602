// The layout for a card that has the usual add-ons and nothing of its own to show.
import { box } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { changeLine } from "../panels/change-line.js";
import { showChanges } from "../panels/changes.js";
import { findingList } from "../panels/findings.js";
import { focusOf } from "../panels/focus.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { compared, gradeTile, scores } from "../panels/scores.js";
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
  const numbers = scores(grade.element, () => showChanges(card, "baseline"));
  const [changes, bands, points] = [changeLine(card), silhouettePlot(card), mapPanel(card)];
  const findings = findingList(card, { unfolded: 2, onPick });
  return {
    showsSelection: true,
    body: [
      box("summary findings-row", numbers.element, findings.element),
      changes.element,
      box("panels medium", panel("Silhouettes", bands.element), points.element),
      sheet.element,
    ],
    draw({ result: { frames }, scene, baseline }) {
      const frame = frameAt(frames, frames.best);
      numbers.update(compared(frame, baseline), frame.caveats, scene.preview);
      changes.update();
      grade.update();
      findings.update();
      bands.update({ frames, position: frames.best, focus: focusOf(card) });
      points.update(frames, frames.best);
      sheet.update();
    },
  };
}
