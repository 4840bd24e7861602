import { box, button, fill, html, watcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
/** @import {Card} from "../lib/types.js" */

/** How many rows are selected, and what can be done with them. @param {Card} card */
export function selectionBar(card, { excludes = false } = {}) {
  const element = box("selection");
  const isNew = watcher();
  const leaving = (/** @type {() => void} */ act) => () => {
    // The button is about to go, and the keys would be lost.
    /** @type {HTMLElement} */ (element.closest(".ksil-widget")).focus({ preventScroll: true });
    act();
  };
  const clear = button(
    "Clear",
    leaving(() => card.select([])),
  );
  const exclude = button(
    "Exclude",
    leaving(() => card.send({ action: "exclude" })),
    {
      title: "Leave these rows out, and cluster the rest",
    },
  );
  function update() {
    const { markedCount } = card.state;
    if (!isNew(markedCount)) return;
    const count = html("span", { role: "status" }, `${counted(markedCount, "row")} selected`);
    fill(element, markedCount > 0 && [count, excludes && card.live && exclude, clear]);
  }
  return { element, update };
}
