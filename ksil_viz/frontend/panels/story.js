// A scenario's text: predict first, then reveal.
import { box, button, html, refill, watcher } from "../lib/dom.js";
/** @import {Card} from "../lib/types.js" */

/** @param {Card} card */
export function story(card) {
  const element = box("story");
  const isNew = watcher();
  const scenario = () => card.shell.scenarios[card.get("scenario")];
  let revealed = false;
  const reveal = () => {
    revealed = true;
    card.change(scenario().shows);
  };
  card.listen("scenario", () => {
    revealed = false;
    // Python would do this, but a saved page has none.
    if (!card.live) card.change(scenario().preset);
  });

  function update() {
    element.hidden = !scenario();
    if (!scenario()) return;
    const { preset, story, question, answer } = scenario();
    const moved = Object.keys(preset).some(
      (name) => name !== "sampling" && card.get(name) !== preset[name],
    );
    if (!isNew(story, moved, revealed)) return;
    const action = { "data-key": "action" };
    if (moved) {
      const back = button("Back to the scenario", () => card.change(preset), action);
      refill(
        element,
        html("p", {}, "You are exploring: watch when the two averages part and when they meet."),
        back,
      );
    } else {
      const asked = html("p", {}, `${story} `, html("b", {}, question));
      const told = html("p", { class: "ksil-answer", tabindex: -1, ...action }, answer);
      refill(element, asked, revealed ? told : button("Reveal", reveal, action));
    }
  }
  return { element, update };
}
