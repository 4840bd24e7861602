// Below the plots: the clusters' cards, all that goes in tabs beside them, and the person's edits.
import { assign, box, button, html, say, watcher } from "../lib/dom.js";
import { clusterCards } from "./clusters.js";
import { editList } from "./edits.js";
import { focusOf } from "./focus.js";
import { selectionBar } from "./selection.js";
import { redraw } from "./table.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card, Tab} from "../lib/card-types.js" */

const CARDS = "Clusters";

/** A tab for a table of the diagnosis, which is drawn anew whenever it could differ. @returns {Tab} */
function tableTab(
  /** @type {Card} */ card,
  /** @type {[string, (card: Card) => Child[]]} */ [name, draw],
) {
  const [element, isNew] = [box("sheet"), watcher()];
  function update() {
    const { result, diagnosis, stability, selected, selectedCount } = card.state;
    const sources = [
      result,
      diagnosis,
      stability,
      card.look.sort,
      focusOf(card),
      selected,
      selectedCount,
    ];
    if (isNew(...sources))
      redraw(element, name, diagnosis ? draw(card) : [box("hint", "Working…")]);
  }
  return { element, update, tab: () => name };
}

/** @param {Card} card */
function finder(card) {
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) =>
    key === "Enter" && input.value.trim() && card.send({ action: "find", text: input.value });
  const placeholder = `Find ${card.state.scene.index.name}`;
  const about = { type: "search", class: "ksil-finder", placeholder, "aria-label": placeholder };
  const input = html("input", { ...about, onkeydown });
  return card.live && card.shell.payloads.includes("why") && input;
}

/** @param {Card} card @param {Record<string, (card: Card) => Child[]>} [tables] by their tabs' names */
export function clusterSheet(card, tables = {}) {
  const own = Object.entries(tables).map((each) => tableTab(card, each));
  // One that has no name yet comes and goes with a selection, and so is last.
  const passing = card.tabs.filter((each) => !each.tab() && !each.waitsForClick);
  const lasting = card.tabs.filter((each) => !passing.includes(each));
  const panels = [{ ...clusterCards(card), tab: () => CARDS }, ...lasting, ...own, ...passing];
  /** @type {Tab | undefined} */
  let visiting;
  const show = (/** @type {string} */ open) => {
    visiting = passing.find(({ tab }) => tab() === open);
    card.remember(visiting ? {} : { open });
  };
  const tabs = panels.map(({ tab }) => button("", () => show(tab())));
  const [selection, edits] = [selectionBar(card, { excludes: true }), editList(card)];
  const head = box(
    "panel-head sheet-head",
    box("tabs", tabs),
    selection.element,
    edits.history,
    finder(card),
  );
  const newVisitor = watcher();

  function update() {
    const names = panels.map(({ tab }) => tab());
    /** @type {Tab} */
    const chosen = panels[Math.max(names.indexOf(card.look.open), 0)];
    const visitor = passing.find(({ tab }) => tab());
    // A table of the card's own is where the row was picked, so that stays open.
    if (newVisitor(visitor?.tab()))
      visiting = own.includes(chosen) || chosen.waitsForClick ? undefined : visitor;
    const open = visiting ?? chosen;
    panels.forEach((panel, at) => {
      say(tabs[at], names[at]);
      assign(tabs[at], { hidden: !names[at], "aria-pressed": String(panel === open) });
      panel.element.hidden = panel !== open;
    });
    edits.update();
    selection.update();
    open.update();
  }
  const elements = panels.map(({ element }) => element);
  return { element: box("panel", head, elements, edits.list), update, show };
}
