import { widget } from "../card/widget.js";
import { box, button, refill, watcher } from "../lib/dom.js";
import { frameAt, rowsWhere } from "../lib/frames.js";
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
/** @import {Diagnosis} from "../lib/types.js" */

const TABLES = {
  Clusters: clusterTable,
  Neighbours: neighborMatrix,
  Profiles: profileTable,
  Compare: crossTable,
  "Worst rows": rowTable,
};
const BY_NAME = { by: "name", sign: 1 };

export default widget((card) => {
  /** @type {{open: string, sort: {by: string, sign: number}}} */
  const look = Object.assign(card.look, { open: "Clusters", sort: BY_NAME, ...card.look });
  const show = (/** @type {string} */ open) => card.remember({ open });
  const sortBy = (/** @type {string} */ by) =>
    card.remember({ sort: { by, sign: look.sort.by === by ? -look.sort.sign : 1 } });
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
    draw({ result, about, scene, marked, markedCount }) {
      const [{ frames }, { open, sort }] = [/** @type {Diagnosis} */ (result), look];
      const labels = about.controls.cluster.options.slice(1).map(([value]) => value);
      const focus = labels.indexOf(card.get("cluster"));
      /** A second click lets the cluster go, unless other rows have been selected since. */
      const toggleFocus = (/** @type {number} */ cluster) => {
        const rows = rowsWhere(frames.codes.length, (row) => frames.codes[row] === cluster);
        const { marked: now, markedCount: count } = card.state;
        const whole = count <= frames.sizes[cluster] && rows.every((row) => now?.[row]);
        const off = cluster === focus && whole;
        card.change({ cluster: off ? null : labels[cluster] });
        card.select(off ? [] : rows, off ? {} : { query: { group: { cluster } } });
      };
      labelings.update(result.labelings);
      numbers.update(averages(frameAt(frames, 0)), frames.caveats[0], scene.preview);
      findings.update(result);
      bands.update({ frames, focus });
      points.update({ frames, focus, colorBy: card.get("color_by") });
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
