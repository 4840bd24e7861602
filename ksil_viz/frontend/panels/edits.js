// The person's edits: a chip for each one that is in force, and Undo and Redo.
import { assign, box, button, html, once, refill, watcher } from "../lib/dom.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {EditLine} from "../lib/types.js" */

const INACTIVE = "No cluster is now mostly the rows that it was made on. It comes back with them.";

/** @param {Card} card @param {EditLine} line */
function chip(card, { number, kind, text }) {
  const about = { class: "ksil-link", "aria-label": `Take back: ${text}`, "data-key": number };
  const revert = button(
    "×",
    once(() => card.send({ action: "revert", number })),
    about,
  );
  const own = { "data-edit": kind, title: kind === "inactive" && INACTIVE };
  return html("li", own, html("span", {}, text), card.live && revert);
}

/** @param {Card} card */
export function editList(card) {
  const list = html("ul", { class: "ksil-edits", "aria-label": "Your edits" });
  // A button that cannot act stays in its place, and so keeps the keyboard's focus.
  const [undo, redo] = ["Undo", "Redo"].map((label) => {
    const act = () => element.ariaDisabled === "true" || card.send({ action: label.toLowerCase() });
    const element = button(label, act, { title: `${label} the last edit` });
    return element;
  });
  const history = box("history", undo, redo);
  const isNew = watcher();
  function update() {
    const { lines, can_undo: canUndo, can_redo: canRedo } = card.state.edits;
    history.hidden = !canUndo && !canRedo;
    assign(undo, { "aria-disabled": String(!canUndo) });
    assign(redo, { "aria-disabled": String(!canRedo) });
    if (isNew(JSON.stringify(lines)))
      refill(
        list,
        lines.map((line) => chip(card, line)),
      );
  }
  return { list, history, update };
}
