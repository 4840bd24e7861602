// Below the plots: the clusters' cards, any tables in tabs beside them, and the person's edits.
import { box, button, html, refill, say, watcher } from "../lib/dom.js";
import { clusterCards } from "./clusters.js";
import { focusOf } from "./focus.js";
import { legendOf } from "./portrait.js";
import { selectionBar } from "./selection.js";
import { redraw } from "./table.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card, Edit} from "../lib/types.js" */

const CARDS = "Clusters";

/** @param {Card} card @param {Edit} edit @param {number} at */
function editChip(card, { text, labels }, at) {
  const revert = () =>
    labels.length ? card.send({ action: "name", labels, text: "" }) : card.change({ excluded: [] });
  const about = { class: "ksil-link", "aria-label": `Take back: ${text}`, "data-key": at };
  return html("li", {}, html("span", {}, text), card.live && button("×", revert, about));
}

/** @param {Card} card @param {Record<string, (card: Card) => Child[]>} [tables] by their tabs' names */
export function clusterSheet(card, tables = {}) {
  const [cards, selection] = [clusterCards(card), selectionBar(card, { excludes: true })];
  const names = [CARDS, ...Object.keys(tables)];
  const show = (/** @type {string} */ open) => card.remember({ open });
  const tabs = names.map((name) => button(name, () => show(name)));
  const undo = button("Undo", () => card.send({ action: "undo" }), { title: "The last edit" });
  const [table, legend] = [box("sheet"), box("hint legend")];
  const edits = html("ul", { class: "ksil-edits", "aria-label": "Your edits" });
  const title = names.length > 1 ? box("tabs", tabs) : box("panel-title", CARDS);
  const head = box("panel-head sheet-head", title, legend, selection.element, undo);
  const [newTable, newEdits] = [watcher(), watcher()];

  function update() {
    const { result, account, about, status, marked, markedCount } = card.state;
    const open = names.includes(card.look.open) ? card.look.open : CARDS;
    tabs.forEach((tab, at) => (tab.ariaPressed = String(names[at] === open)));
    table.hidden = open === CARDS;
    cards.element.hidden = legend.hidden = open !== CARDS;
    if (account.portraits.length) {
      say(legend, `${legendOf(account)}${card.live ? " Click a name to change it." : ""}`);
    }
    undo.hidden = !status.can_undo;
    selection.update();
    const sources = [result, account, open, card.look.sort, focusOf(card), marked, markedCount];
    if (open === CARDS) cards.update();
    else if (newTable(...sources)) redraw(table, open, tables[open](card));
    if (newEdits(JSON.stringify(about.edits))) {
      refill(
        edits,
        about.edits.map((edit, at) => editChip(card, edit, at)),
      );
    }
  }
  return { element: box("panel", head, cards.element, table, edits), update, show };
}
