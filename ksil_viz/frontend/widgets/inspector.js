import { box } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { findingList } from "../panels/findings.js";
import { focusOf } from "../panels/focus.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { rankingPanels } from "../panels/ranking.js";
import { averages, scores } from "../panels/scores.js";
import { clusterSheet } from "../panels/sheet.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { crossTable, neighborMatrix, rowTable, scoreTable } from "../panels/tables.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {Diagnosis} from "../lib/types.js" */

/** @type {LayOut} */
export default (card) => {
  const [numbers, bands, points] = [scores(), silhouettePlot(card), mapPanel(card)];
  const sheet = clusterSheet(card, {
    Scores: scoreTable,
    Neighbours: neighborMatrix,
    ...(card.state.result.comparison && { Compare: crossTable }),
    "Worst rows": rowTable,
  });
  const findings = findingList(card, { unfolded: 2, onPick: () => sheet.show("Worst rows") });

  const ranking = card.state.labelings && rankingPanels(card);

  return {
    counts: "labelings",
    showsSelection: true,
    body: [
      ...(ranking ? [ranking.element] : []),
      box("summary findings-row", numbers.element, findings.element),
      box("panels medium", panel("Silhouettes", bands.element), points.element),
      sheet.element,
    ],
    draw({ result, scene }) {
      const { frames } = /** @type {Diagnosis} */ (result);
      numbers.update(averages(frameAt(frames, 0)), frames.caveats[0], scene.preview);
      if (ranking) ranking.update();
      findings.update();
      bands.update({ frames, focus: focusOf(card) });
      points.update(frames);
      sheet.update();
    },
  };
};
