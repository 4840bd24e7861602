// A line for each column: how it was read, whether it is used, its importance and its weight.
import { box, html, watcher } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { longName, redraw, table } from "./table.js";
/** @import {Card, Panel} from "../lib/card-types.js" */
/** @import {ColumnLine} from "../lib/types.js" */

const WEIGHTS = [0.25, 0.5, 1, 2, 4];
const IMPORTANCE = "Importance is a column's share of what separates the clusters.";

/** @param {Card} card @param {ColumnLine} line @param {number} most */
function row(card, { name, number, used, text, gaps, importance, weight }, most) {
  const disabled = !card.live || number === null;
  const weigh = (/** @type {number} */ next) =>
    card.send({ action: "weigh", number: number ?? 0, weight: next });
  const use = html("input", {
    ...{ type: "checkbox", name: "features", value: name, checked: used, disabled },
    "data-key": `use ${name}`,
    onchange: () => weigh(use.checked ? weight : 0),
  });
  const options = [...new Set([...WEIGHTS, weight])]
    .sort((a, b) => a - b)
    .map((each) => html("option", { value: each, selected: each === weight }, `× ${count(each)}`));
  const menu = html(
    "select",
    {
      ...{ name: "column_weights", disabled, "aria-label": `The weight of ${name}` },
      "data-key": `weigh ${name}`,
      onchange: () => weigh(Number(menu.value)),
    },
    options,
  );
  const share = importance !== null && [
    box("meter", html("div", { style: `width:${(100 * importance) / most}%` })),
    percent(importance),
  ];
  return html(
    "tr",
    { "data-column": name, "data-used": String(used) },
    html("th", { scope: "row" }, html("label", {}, use, longName(name))),
    html("td", {}, share),
    html("td", {}, used && menu),
    html("td", {}, gaps ? percent(gaps) : ""),
    html("td", { title: text }, text),
  );
}

/** @param {Card} card @returns {Panel} */
export default function columnsPanel(card) {
  const [sheet, isNew] = [box("sheet columns"), watcher()];
  // An exported page can switch only between the sets of columns that it has results for.
  const sets = card.shell.grid?.features && card.control("features");

  function update() {
    const { columns } = card.state;
    if (!isNew(columns, card.get("error"))) return;
    sheet.classList.toggle("ksil-faded", !columns); // not inert, which would drop the focus
    if (!columns) return;
    const { lines, total, caption } = columns;
    const rows = lines.map((line) => row(card, line, lines[0].importance ?? 1));
    const more = total > lines.length ? ` ${count(total - lines.length)} more are not listed.` : "";
    const heads = ["column", "importance", "weight", "gaps", "read as"];
    redraw(sheet, "columns", table(heads, rows, `${IMPORTANCE} ${caption}${more}`));
  }
  return { element: html("div", {}, sets, sheet), update, tab: () => "Columns" };
}
