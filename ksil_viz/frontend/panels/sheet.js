// Below the plots: the clusters' cards, any tables in tabs beside them, and the person's edits.
import { box, button, say, watcher } from "../lib/dom.js";
import { clusterCards } from "./clusters.js";
import { editList } from "./edits.js";
import { focusOf } from "./focus.js";
import { legendOf } from "./portrait.js";
import { selectionBar } from "./selection.js";
import { redraw } from "./table.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card} from "../lib/card-types.js" */

const CARDS = "Clusters";

/** @param {Card} card @param {Record<string, (card: Card) => Child[]>} [tables] by their tabs' names */
export function clusterSheet(card, tables = {}) {
  const [cards, selection] = [clusterCards(card), selectionBar(card, { excludes: true })];
  const names = [CARDS, ...Object.keys(tables)];
  const show = (/** @type {string} */ open) => card.remember({ open });
  const tabs = names.map((name) => button(name, () => show(name)));
  const [table, legend] = [box("sheet"), box("hint legend")];
  const edits = editList(card);
  const title = names.length > 1 ? box("tabs", tabs) : box("panel-title", CARDS);
  const head = box("panel-head sheet-head", title, legend, selection.element, edits.history);
  const newTable = watcher();

  function update() {
    const { result, descriptions, stability, selected, selectedCount } = card.state;
    const open = names.includes(card.look.open) ? card.look.open : CARDS;
    tabs.forEach((tab, at) => (tab.ariaPressed = String(names[at] === open)));
    table.hidden = open === CARDS;
    cards.element.hidden = legend.hidden = open !== CARDS;
    if (descriptions.portraits.length) {
      say(legend, `${legendOf(descriptions)}${card.live ? " Click a name to change it." : ""}`);
    }
    edits.update();
    selection.update();
    const sources = [
      result,
      descriptions,
      stability,
      open,
      card.look.sort,
      focusOf(card),
      selected,
      selectedCount,
    ];
    if (open === CARDS) cards.update();
    else if (newTable(...sources)) redraw(table, open, tables[open](card));
  }
  return { element: box("panel", head, cards.element, table, edits.list), update, show };
}
