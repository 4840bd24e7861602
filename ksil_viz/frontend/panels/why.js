// Why the selected row is in its cluster: the columns that draw it there, and to the runner-up.
import { box, fill, html, swatch, watcher } from "../lib/dom.js";
import { clipped } from "../lib/format.js";
import { titleOf } from "./description.js";
import { longName, table } from "./table.js";
/** @import {Card, Panel} from "../lib/card-types.js" */
/** @import {Frames, Why} from "../lib/types.js" */

const TAB_WIDTH = 170;
const CAPTION =
  "A bar shows how much nearer that column brings the row to one centre than to the other.";

/** @param {Why} why @param {Frames} frames */
function reasonTable({ row, clusters, reasons }, { names, colors }) {
  const named = (/** @type {number} */ side) =>
    html("b", {}, swatch(colors[clusters[side]]), titleOf(names[clusters[side]]));
  const usualIn = (/** @type {number} */ side) => html("span", {}, "mean in ", named(side));
  const pulls = reasons.map(({ contribution }) => contribution);
  const [away, toward] = [-Math.min(0, ...pulls), Math.max(0, ...pulls)];
  const percentOf = (/** @type {number} */ pull) => `${(100 * pull) / (away + toward)}%`;
  const rows = reasons.map(({ name, value, usual, contribution }) => {
    const side = Number(contribution < 0);
    const style = [
      `margin-left:${percentOf(away + Math.min(contribution, 0))}`,
      `width:${percentOf(Math.abs(contribution))}`,
      `background:${colors[clusters[side]]}`,
    ].join(";");
    const about = { style, role: "img", "aria-label": `toward ${names[clusters[side]]}` };
    return html(
      "tr",
      { "data-column": name },
      html("th", { scope: "row" }, longName(name)),
      html("td", { title: value }, html("b", {}, value)),
      usual.map((each) => html("td", {}, each)),
      html("td", {}, box("pull", html("div", about))),
    );
  });
  return [
    html("p", {}, `${row} is in `, named(0), ". The runner-up is ", named(1), "."),
    ...table(["column", "this row", usualIn(0), usualIn(1), "draws it toward"], rows, CAPTION),
  ];
}

/** @param {Card} card @returns {Panel} */
export default function whyPanel(card) {
  const [element, isNew] = [box("sheet why"), watcher()];
  function update() {
    const { why, result } = card.state;
    if (!why || !isNew(why)) return;
    const words = why.problem || "Working it out…";
    fill(element, why.clusters.length ? reasonTable(why, result.frames) : box("hint", words));
  }
  const tab = () => (card.state.why ? clipped(card.state.why.row, TAB_WIDTH) : "");
  return { element, update, tab };
}
