// Asks about one doubtful reading at a time. Either answer goes into the plan, and ends the doubt.
import { box, button, html, refill, watcher } from "../lib/dom.js";
import { replan } from "./column-editor.js";
/** @import {Card, Panel} from "../lib/card-types.js" */

/** @param {Card} card @returns {Panel} */
export default function doubtBar(card) {
  const [element, isNew] = [box("doubt"), watcher()];

  function update() {
    const { doubts } = card.state.doubts;
    if (!isNew(doubts)) return;
    element.hidden = !doubts.length;
    if (element.hidden) return;
    const { text, answer, numbers, other, same } = doubts[0];
    const more =
      doubts.length > 1 && html("span", { class: "ksil-hint" }, ` 1 of ${doubts.length}`);
    const show = () => card.remember({ open: "Columns", column: numbers[0] });
    const order = () => (replan(card, numbers, { kind: other.kind }), show());
    refill(
      element,
      html("span", { role: "status" }, text, more),
      other.kind ? button("Put in order", order) : button("Show", show),
      button(answer, () => replan(card, numbers, other), { "data-key": "other" }),
      button("Keep", () => replan(card, numbers, {}, same), { "data-key": "same" }),
    );
  }
  return { element, update, atTop: true };
}
