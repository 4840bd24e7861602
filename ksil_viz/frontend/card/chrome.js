// What surrounds the panels: the heading, the controls, errors, progress, notes and the selection.
import { assign, box, button, fill, html, say, watcher } from "../lib/dom.js";
import { selectionBar } from "../panels/selection.js";
import { activity } from "./activity.js";
import { saveFigure } from "./save.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Channel} from "./channel.js" */

const FLASH_MS = 1500;

/**
 * @param {Card} card @param {HTMLElement} root @param {Channel} python
 * @param {HTMLElement[]} inFoot
 */
export function chrome(card, root, python, inFoot, withSelection = true) {
  const { id, title, question, shown, folded, palette } = card.shell;
  for (const name of ["micro", "macro", "noise"]) {
    root.style.setProperty(`--ksil-${name}`, palette[name]);
  }
  const control = (/** @type {string} */ name) => card.control(name);
  const error = html("div", { class: "ksil-error", role: "alert", hidden: true });
  const work = activity(card, root, python);
  // The notebook's saved picture of this card is for when there is no card.
  const hidden = `.ksil-still-${id}`;
  const style = html("style", {}, `${hidden},.jp-OutputArea-child:has(${hidden}){display:none}`);
  const code = html("pre", { class: "ksil-code", tabindex: 0, hidden: true });
  const [selection, notes] = [selectionBar(card), box("notes")];
  const more = box("controls more", folded.map(control));
  const fold = button("More settings", () => unfold(more.hidden === true));
  const unfold = (/** @type {boolean} */ open) => {
    more.hidden = !open;
    assign(fold, { "aria-expanded": String(open) });
  };
  unfold(false);

  const copy = button("Copy code", async () => {
    try {
      await navigator.clipboard.writeText(card.state.about.code);
      copy.textContent = "Copied";
      setTimeout(() => (copy.textContent = "Copy code"), FLASH_MS);
    } catch {
      code.hidden = !code.hidden; // no clipboard on plain HTTP, so show it to be copied by hand
    }
  });
  const saves = ["SVG", "PNG"].map((kind) =>
    button(kind, () => saveFigure(root, title, card.state.about.caption, kind), {
      title: `Save the figure as ${kind}`,
    }),
  );
  const heading = box("heading", html("strong", {}, title), html("span", {}, question));
  const actions = box("actions", more.querySelector("fieldset:enabled") && fold, copy, saves);
  const newNotes = watcher();

  return {
    top: [
      box("header", heading, work.element, actions),
      box("controls main", shown.map(control)),
      more,
      error,
      ...work.notices,
    ],
    bottom: [box("footer", notes, withSelection && selection.element, inFoot), code, style],
    update() {
      const { about, foot } = card.state;
      const message = card.get("error") && `${card.get("error")} Showing the last good result.`;
      say(error, message);
      error.hidden = !message;
      work.update();
      say(code, about.code);
      if (newNotes(JSON.stringify([about.notes, foot]))) {
        const isLimited = !card.live && root.querySelector(".ksil-main > fieldset:disabled");
        const offline = isLimited && "Saved page: any dimmed control needs Python.";
        const untold = about.notes.filter(({ kind }) => !foot?.told.includes(kind));
        const lines = [foot?.text, ...untold.map(({ text }) => text), offline];
        fill(notes, lines.filter(Boolean).join(" "));
      }
      selection.update();
    },
  };
}
