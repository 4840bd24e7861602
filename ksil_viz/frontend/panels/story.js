// A scenario's question: guess first, then reveal.
import { box, button, html, refill, watcher } from "../lib/dom.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Lesson, Puzzle} from "../lib/types.js" */

const EXPLORING = "You are exploring: watch when the two averages part and when they meet.";

/** @param {Card} card */
export function story(card) {
  const element = box("story");
  const isNew = watcher();
  const preset = () => card.state.about.controls.scenario.presets[card.get("scenario")];
  /** Which scenario the guess and the reveal are for. */
  let attempt = { scenario: "", guess: -1, revealed: false };
  const attempting = (/** @type {Partial<typeof attempt>} */ patch) => {
    attempt = { ...attempt, ...patch };
    card.update();
  };

  /** The question about the rows on screen, unless the sliders have left the chosen scenario. */
  function current() {
    const { puzzle } = card.state.lesson;
    const asked = Object.entries(preset()).every(
      ([name, value]) => card.get(name) === value || name in (puzzle?.shows ?? {}),
    );
    return asked ? puzzle : null;
  }

  /** @param {Puzzle} puzzle */
  function guessing({ choices, shows }) {
    const guesses = choices.map((choice, at) =>
      button(choice, () => attempting({ guess: at }), {
        "aria-pressed": String(at === attempt.guess),
        "data-key": choice,
      }),
    );
    const reveal = () => {
      attempting({ revealed: true });
      if (card.canShow(shows)) card.change(shows);
    };
    return html(
      "div",
      { class: "ksil-guesses", role: "group", "aria-label": "Your guess" },
      guesses,
      button("Reveal", reveal, { class: "ksil-button ksil-primary", "data-key": "action" }),
    );
  }

  /** @param {Puzzle} puzzle */
  function told({ choices, right, answer }) {
    const mark = attempt.guess === right ? "Right" : "Not quite";
    const judged = right !== null && attempt.guess >= 0;
    return html(
      "p",
      { tabindex: -1, "data-key": "action" },
      judged &&
        html("b", { class: "ksil-mark" }, `${mark}: you said “${choices[attempt.guess]}”. `),
      html("span", { class: "ksil-answer" }, answer || "Working it out…"),
    );
  }

  /** @returns {boolean} whether the answer is to be kept off the screen */
  function update() {
    element.hidden = card.state.result.own;
    if (element.hidden) return false;
    const puzzle = current();
    if (puzzle && puzzle.scenario !== attempt.scenario) {
      attempt = { scenario: puzzle.scenario, guess: -1, revealed: false };
    }
    if (isNew(JSON.stringify(puzzle), attempt, preset())) {
      const back = button("Back to the scenario", () => card.change(preset()), {
        "data-key": "action",
        hidden: !card.canShow(preset()),
      });
      refill(
        element,
        puzzle
          ? [
              html("p", {}, `${puzzle.story} `, html("b", {}, puzzle.question)),
              attempt.revealed ? told(puzzle) : guessing(puzzle),
            ]
          : [html("p", {}, EXPLORING), back],
      );
    }
    return puzzle !== null && !attempt.revealed;
  }
  return { element, update };
}
