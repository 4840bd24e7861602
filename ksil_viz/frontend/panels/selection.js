import { box, button, fill, html, watcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
/** @import {Card} from "../lib/card-types.js" */

/** How many rows are selected, and what can be done with them. @param {Card} card */
export function selectionBar(card, { excludes = false } = {}) {
  const element = box("selection");
  const isNew = watcher();
  const clear = button("Clear", () => card.select([]));
  const exclude = button("Exclude", () => card.send({ action: "exclude" }), {
    title: "Leave these rows out, and cluster the rest",
  });
  function update() {
    const { selectedCount } = card.state;
    if (!isNew(selectedCount)) return;
    const count = html("span", { role: "status" }, `${counted(selectedCount, "row")} selected`);
    fill(element, selectedCount > 0 && [count, excludes && card.live && exclude, clear]);
  }
  return { element, update };
}
