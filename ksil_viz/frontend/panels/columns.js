// A line for each column: how it was read, whether it is used, its importance and its weight.
import { box, button, html, watcher } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { columnEditor, replan } from "./column-editor.js";
import { longName, redraw, table } from "./table.js";
/** @import {Card, Panel} from "../lib/card-types.js" */
/** @import {ColumnLine} from "../lib/types.js" */

const WEIGHTS = [0.25, 0.5, 1, 2, 4];
const IMPORTANCE = "Importance is a column's share of what separates the clusters.";
const HEADS = ["column", "importance", "weight", "missing", "read as", "values"];
/** @type {Record<string, string>} */
const NOT_USED = { id: "identifier", weight: "sampling weight", ignore: "ignored" };

const ROOM = 40; // in letters, for a line's values

/** The first that is missing, and then all the others or just two. @param {ColumnLine} line */
function few({ values, has_all: isAll, entry }) {
  const kept = values.filter(({ missing }) => !missing);
  const isLong = kept.map(({ text, became }) => `${text}${became}   `).join("").length > ROOM;
  // The two ends of values that have no order would pass for a range.
  const isOrdered = !["category", "ticks", "text"].includes(entry?.kind);
  const two = isOrdered ? [kept[0], null, kept.at(-1)] : [kept[0], kept[1], null];
  const ends = kept.length > 2 && (isLong || !isAll) ? two : kept;
  return [...values.filter(({ missing }) => missing).slice(0, 1), ...ends].map((each) =>
    each
      ? html(
          "span",
          { class: "ksil-value", "data-missing": each.missing },
          each.text,
          each.became && html("i", {}, ` → ${each.became}`),
        )
      : "… ",
  );
}

/** @param {Card} card @param {ColumnLine} line @param {number} most */
function row(card, line, most) {
  const { name, number, used, text, entry, missing, importance } = line;
  const [disabled, weight] = [!card.live || number === null, entry?.weight || 1];
  const use = html("input", {
    ...{ type: "checkbox", name: "features", value: name, checked: used, disabled },
    "data-key": `use ${number}`,
    onchange: () => replan(card, [number], { role: use.checked ? "cluster" : "describe" }),
  });
  const options = [...new Set([...WEIGHTS, weight])]
    .sort((a, b) => a - b)
    .map((each) => html("option", { value: each, selected: each === weight }, `× ${count(each)}`));
  const menu = html(
    "select",
    {
      ...{ name: "column_weights", disabled, "aria-label": `The weight of ${name}` },
      "data-key": `weigh ${number}`,
      onchange: () => replan(card, [number], { weight: Number(menu.value) }),
    },
    options,
  );
  const share = importance !== null && [
    box("meter", html("div", { style: `width:${(100 * importance) / most}%` })),
    percent(importance),
  ];
  const [isOpen, readAs] = [
    !disabled && card.look.column === number,
    NOT_USED[entry?.role] ?? text,
  ];
  const edit = button(readAs, () => card.remember({ column: isOpen ? null : number }), {
    ...{ "aria-expanded": String(isOpen), "aria-label": `Change how ${name} is read: ${readAs}` },
    ...{ title: entry?.reason, "data-key": `edit ${number}` },
  });
  const own = html(
    "tr",
    { "data-column": name, "data-used": String(used) },
    html("th", { scope: "row" }, html("label", {}, use, longName(name))),
    used
      ? [share, entry && menu, missing ? percent(missing) : ""].map((each) => html("td", {}, each))
      : html("td", { colspan: 3, title: line.why }, line.why),
    html("td", { title: entry?.reason }, disabled ? readAs : edit),
    html("td", { class: "ksil-values" }, few(line)),
  );
  const editor = isOpen && html("td", { colspan: HEADS.length }, columnEditor(card, line));
  return editor ? [own, html("tr", { class: "ksil-editing" }, editor)] : [own];
}

/** While one is edited, the lines stay where they are. @param {ColumnLine[]} lines @param {HTMLElement} sheet */
function asShown(lines, sheet) {
  const shown = [...sheet.querySelectorAll("[data-column] input")].map((each) =>
    each.getAttribute("data-key"),
  );
  const place = (/** @type {ColumnLine} */ { number }) => shown.indexOf(`use ${number}`);
  return lines.toSorted((a, b) => place(a) - place(b));
}

/** Scroll an editor to just below the headings. @param {HTMLElement} sheet */
function reveal(sheet) {
  const line = sheet.querySelector("tr:has(+ .ksil-editing)");
  if (line instanceof HTMLElement) {
    const top = line.offsetTop - (sheet.querySelector("thead")?.offsetHeight ?? 0);
    sheet.querySelector(".ksil-scroll")?.scrollTo(0, top);
  }
}

/** @param {Card} card @returns {Panel} */
export default function columnsPanel(card) {
  const [sheet, isNew, isOtherOpen] = [box("sheet columns"), watcher(), watcher()];
  // An exported page can switch only between the sets of columns that it has results for.
  const sets = card.shell.grid?.features && card.control("features");

  function update() {
    const [{ columns }, open] = [card.state, card.look.column ?? null];
    if (card.isAsking()) return; // an editor shows its own changes until Python has them all
    if (!isNew(columns, card.get("error"), open)) return;
    sheet.classList.toggle("ksil-faded", !columns && open === null); // not inert, which would drop the focus
    if (!columns) return;
    const { lines, total, caption } = columns;
    const ordered = open === null ? lines : asShown(lines, sheet);
    const rows = ordered.flatMap((line) => row(card, line, lines[0].importance ?? 1));
    const more = total > lines.length ? ` ${count(total - lines.length)} more are not listed.` : "";
    redraw(sheet, "columns", table(HEADS, rows, `${IMPORTANCE} ${caption}${more}`));
    if (isOtherOpen(open)) reveal(sheet);
  }
  return { element: html("div", {}, sets, sheet), update, tab: () => "Columns" };
}
