// Says where a reopened clustering's centres come from, and offers to refit them.
import { box, button, html, refill, watcher } from "../lib/dom.js";
/** @import {Card, Panel} from "../lib/card-types.js" */

/** @type {Record<string, string>} */
const SHOWN = {
  saved: "These are the saved centres.",
  refit: "Refitted from the saved centres. The profile shows how they moved.",
  new: "This is a new fit, which did not start from the saved centres.",
};
const HINT = "Fit these rows from the saved centres, with the same scaling, names and colours";

/** @param {Card} card @returns {Panel} */
export default function refitBar(card) {
  const [element, isNew] = [box("refit"), watcher()];
  const look = { class: "ksil-button ksil-primary", title: HINT, "data-key": "refit" };

  function update() {
    const { refit } = card.state;
    if (!isNew(refit)) return;
    element.hidden = !refit;
    if (!refit) return;
    const warnings = refit.warnings.map((text) => html("b", {}, ` ${text}`));
    const canRefit = card.live && refit.shows !== "refit";
    refill(
      element,
      html("span", { role: "status" }, SHOWN[refit.shows], warnings),
      canRefit && button("Refit", () => card.send({ action: "refit" }), look),
    );
  }
  return { element, update, atTop: true };
}
