// What surrounds the panels: the heading, the controls, errors, progress, notes and the selection.
import { assign, box, button, fill, html, watcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { saveFigure } from "./save.js";
/** @import {Card} from "../lib/types.js" */

const FLASH_MS = 1500;

/** @param {Card} card @param {HTMLElement} root */
export function chrome(card, root) {
  const { title, question, shown, folded, palette } = card.model.get("_card");
  for (const name of ["micro", "macro", "noise"]) {
    root.style.setProperty(`--ksil-${name}`, palette[name]);
  }
  const control = (/** @type {string} */ name) => card.control(name);
  const error = html("div", { class: "ksil-error", role: "alert", hidden: true });
  const progress = html("progress", {
    class: "ksil-busy",
    "aria-label": "Computing",
    hidden: true,
  });
  const code = html("pre", { class: "ksil-code", tabindex: 0, hidden: true });
  const [selection, notes] = [box("selection"), box("notes")];
  const more = box("controls more", folded.map(control));
  const fold = button("More settings", () => unfold(more.hidden === true));
  const unfold = (/** @type {boolean} */ open) => {
    more.hidden = !open;
    assign(fold, { "aria-expanded": String(open) });
  };
  unfold(false);

  const copy = button("Copy code", async () => {
    try {
      await navigator.clipboard.writeText(card.state.result.code);
      copy.textContent = "Copied";
      setTimeout(() => (copy.textContent = "Copy code"), FLASH_MS);
    } catch {
      code.hidden = !code.hidden; // no clipboard on plain HTTP, so show it to be copied by hand
    }
  });
  const saves = ["SVG", "PNG"].map((kind) =>
    button(kind, () => saveFigure(root, title, kind), { title: `Save the figure as ${kind}` }),
  );
  const heading = box("heading", html("strong", {}, title), html("span", {}, question));
  const actions = box("actions", folded.length > 0 && fold, copy, saves);
  const [newNotes, newCount] = [watcher(), watcher()];

  return {
    top: [
      progress,
      box("header", heading, actions),
      box("controls", shown.map(control)),
      more,
      error,
    ],
    bottom: [box("footer", notes, selection), code],
    update() {
      const { model, state } = card;
      const message = model.get("error") && `${model.get("error")} Showing the last good result.`;
      if (error.textContent !== message) error.textContent = message;
      error.hidden = !message;
      progress.hidden = typeof model.get("_progress") !== "number";
      progress.value = model.get("_progress") ?? 0;
      if (newNotes(state.result)) {
        const offline = !card.live && "Saved page: any dimmed control needs Python.";
        notes.textContent = [...state.result.notes, offline || ""].join(" ").trim();
        code.textContent = state.result.code;
      }
      if (newCount(state.markedCount)) {
        const count = `${counted(state.markedCount, "row")} selected`;
        const clear = button("Clear", () => card.select([]));
        fill(selection, state.markedCount > 0 && [html("span", { role: "status" }, count), clear]);
      }
    },
  };
}
