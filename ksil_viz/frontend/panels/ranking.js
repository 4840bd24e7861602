// Several labelings: their table, the curves over a swept parameter, and the flow between them.
import { box, button, html, watcher } from "../lib/dom.js";
import { count, fixed, percent, shortNames } from "../lib/format.js";
import { range } from "../lib/scale.js";
import { flowPanel } from "./flow.js";
import { kChart } from "./k-chart.js";
import { panel } from "./panel.js";
import { redraw, sortable, table } from "./table.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Labelings} from "../lib/types.js" */

/** @type {[key: string, title: string, write: (value: number) => string][]} */
const COLUMNS = [
  ["clusters", "clusters", count],
  ["noise", "noise", percent],
  ["smallest", "smallest", count],
  ["score", "score", fixed],
  ["micro", "micro", fixed],
  ["macro", "macro", fixed],
  ["ARI", "ARI", (value) => fixed(value, 2)],
  ["NMI", "NMI", (value) => fixed(value, 2)],
];
const COUNTS = 3; // the columns that even a labeling without a score has
const CAPTION =
  "Score is micro with noise as 0, so discarding rows cannot win. Agrees is the ARI with the " +
  "labeling shown. Pin one and click another for the rows that differ.";

/** @param {Card} card @param {unknown} labeling */
function show(card, labeling) {
  card.change({ labeling, cluster: null });
}

/** @param {Card} card */
function rankingTable(card) {
  const { lines, note } = /** @type {Labelings} */ (card.state.labelings);
  const columns = COLUMNS.filter(([key]) => key in lines[0].figures);
  const { heads, sorted } = sortable(card, "ranking", [
    ["rank", "labeling"],
    ...columns,
    ["agreement", "agrees"],
  ]);
  const labels = shortNames(
    lines.map(({ title }) => title),
    170,
  );
  const valueOf = (/** @type {number} */ rank, /** @type {string} */ key) => {
    const { figures, agreement } = lines[rank];
    return { ...figures, rank, agreement }[key];
  };
  const rows = sorted(range(lines.length), valueOf).map((rank) => {
    const { labeling, name, figures, problem, agreement } = lines[rank];
    const words = problem || (figures.score === null && "…");
    const known = columns.slice(0, !words ? Infinity : figures.clusters === null ? 0 : COUNTS);
    const cells = known.map(([key, , write]) => {
      const value = figures[key];
      return html(
        "td",
        {},
        value === null ? "–" : key === "score" ? html("b", {}, write(value)) : write(value),
      );
    });
    const pressed = String(labeling === card.get("labeling"));
    const pick = button(labels[rank], () => {}, {
      "aria-pressed": pressed,
      "data-key": name,
      title: lines[rank].title,
    });
    const onclick = () => show(card, labeling);
    return html(
      "tr",
      { onclick, "data-labeling": name, "data-pending": words === "…" },
      html("th", { scope: "row" }, pick),
      cells,
      words && html("td", { colspan: columns.length - known.length, title: words }, words),
      html("td", {}, agreement !== null && fixed(agreement, 2)),
    );
  });
  return table(heads, rows, `${CAPTION} ${note}`);
}

/** @param {Card} card */
export function rankingPanels(card) {
  const labelings = () => /** @type {Labelings} */ (card.state.labelings);
  const labelingAt = (/** @type {number} */ place) => labelings().sweep?.labelings[place - 1];
  const chart = kChart(card, {
    pick: (place) => show(card, labelingAt(place)),
    saved: (place) => card.shell.grid?.labeling?.includes(labelingAt(place)),
  });
  const [sheet, flow] = [box("sheet"), flowPanel(card)];
  const views = labelings().sweep ? ["Curves", "Flow"] : ["Flow"];
  const tabs = views.map((view) => button(view, () => card.remember({ view })));
  const beside = [chart.element, flow.element];
  const side = tabs.length > 1 ? panel(null, beside, box("tabs", tabs)) : panel("Flow", beside);
  const isNew = watcher();

  function update() {
    const { sweep, flows, done } = labelings();
    const [chosen, view] = [card.get("labeling"), card.look.view ?? views[0]];
    if (isNew(labelings(), chosen, card.look.ranking)) redraw(sheet, "ranking", rankingTable(card));
    tabs.forEach((tab, at) => (tab.ariaPressed = String(views[at] === view)));
    [chart.element.hidden, flow.element.hidden] = [view !== "Curves", view !== "Flow"];
    const waiting = card.state.status.stopped ? "Stopped early." : "Working…";
    flow.update(flows, done ? "This needs two labelings." : waiting);
    if (!sweep) return;
    const { parameter: axis, ticks, curves } = sweep;
    const ks = ticks.map((_, at) => at + 1);
    const title = "silhouette, or share";
    chart.update({ ks, axis, ticks, curves, title, chosen: sweep.labelings.indexOf(chosen) + 1 });
  }
  return { element: box("panels ranking", sheet, side), update };
}
