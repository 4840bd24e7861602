import { widget } from "../card/widget.js";
import { box, button, refill, watcher } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { findingList, labelingList } from "../panels/findings.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { averages, scores } from "../panels/scores.js";
import { silhouettePlot } from "../panels/silhouette.js";
import {
  clusterTable,
  crossTable,
  neighborMatrix,
  profileTable,
  rowTable,
} from "../panels/tables.js";

const TABLES = {
  Clusters: clusterTable,
  Neighbours: neighborMatrix,
  Profiles: profileTable,
  Compare: crossTable,
  "Worst rows": rowTable,
};

export default widget((card) => {
  const { model } = card;
  let open = "Clusters";
  let sort = { by: "name", sign: 1 };
  const show = (/** @type {string} */ name) => {
    open = name;
    card.update();
  };
  const sortBy = (/** @type {string} */ by) => {
    sort = { by, sign: sort.by === by ? -sort.sign : 1 };
    card.update();
  };
  const [numbers, bands, points] = [scores(), silhouettePlot(card), scatterPlot(card)];
  const [findings, labelings] = [findingList(card, () => show("Worst rows")), labelingList(card)];
  const offered = Object.entries(TABLES).filter(
    ([name]) => name !== "Compare" || card.state.result.comparison,
  );
  const tabs = offered.map(([name]) => button(name, () => show(name)));
  const sheet = box("sheet");
  const axes = ["x", "y", "color_by"].map((name) => card.control(name, true));
  const isNew = watcher();

  return {
    body: [
      labelings.element,
      box("summary findings-row", numbers.element, findings.element),
      box(
        "panels medium",
        panel("Silhouettes", bands.element),
        panel("Rows", points.element, ...axes),
      ),
      panel(null, sheet, box("tabs", tabs)),
    ],
    draw({ result, marked, markedCount }) {
      const { frames } = result;
      /** @type {unknown[]} */
      const labels = result.options.cluster
        .slice(1)
        .map((/** @type {unknown[]} */ [value]) => value);
      const focus = labels.indexOf(model.get("cluster"));
      const toggleFocus = (/** @type {number} */ cluster) =>
        card.change({ cluster: cluster === focus ? null : labels[cluster] });
      labelings.update(result.labelings);
      numbers.update(averages(frameAt(frames, 0)), frames.caveats);
      findings.update(result);
      bands.update({ frames, focus });
      points.update({ frames, focus, colorBy: model.get("color_by") });
      if (isNew(result, open, sort, focus, open === "Worst rows" && marked, markedCount)) {
        offered.forEach(([name, table], at) => {
          tabs[at].ariaPressed = String(name === open);
          if (name !== open) return;
          const scrolled = sheet.dataset.table === name && sheet.querySelector(".ksil-scroll");
          const place = scrolled ? [scrolled.scrollLeft, scrolled.scrollTop] : [0, 0];
          refill(sheet, table({ card, result, focus, toggleFocus, sort, sortBy }));
          sheet.dataset.table = name;
          sheet.querySelector(".ksil-scroll")?.scrollTo(place[0], place[1]);
        });
      }
    },
  };
});
