import { rankingPanels } from "../panels/ranking.js";
import { clusterSheet } from "../panels/sheet.js";
import { crossTable, neighborMatrix, rowTable, scoreTable } from "../panels/tables.js";
import plain from "./plain.js";
/** @import {LayOut} from "../card/widget.js" */

/** @type {LayOut} */
export default (card) => {
  const sheet = clusterSheet(card, {
    Scores: scoreTable,
    Neighbours: neighborMatrix,
    ...(card.state.diagnosis?.comparison && { Compare: crossTable }),
    "Worst rows": rowTable,
  });
  const rest = plain(card, sheet, () => sheet.show("Worst rows"));
  const ranking = card.state.labelings && rankingPanels(card);
  return {
    ...rest,
    counts: "labelings",
    body: [...(ranking ? [ranking.element] : []), ...rest.body],
    draw(state) {
      ranking?.update();
      rest.draw(state);
    },
  };
};
