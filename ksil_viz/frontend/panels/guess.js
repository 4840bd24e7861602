// A question in two states: with its choices, and with its answer and a mark.
import { button, html } from "../lib/dom.js";
import { explained } from "../lib/terms.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Question} from "../lib/types.js" */

/** @param {string} label @param {() => void} reveal */
export function revealButton(label, reveal) {
  return button(label, reveal, { class: "ksil-button ksil-primary", "data-key": "action" });
}

/**
 * @param {Question} question @param {number | undefined} guess
 * @param {(guess: number) => void} onGuess @param {Child} [reveal]
 */
export function asked({ question, choices }, guess, onGuess, reveal) {
  const guesses = choices.map((choice, at) =>
    button(choice, () => onGuess(at), {
      "aria-pressed": String(at === guess),
      "data-key": question + choice,
    }),
  );
  const group = { class: "ksil-guesses", role: "group", "aria-label": "Your guess" };
  return [html("p", {}, html("b", {}, explained(question))), html("div", group, guesses, reveal)];
}

/** @param {Question} question @param {number | undefined} guess @param {Child} [verdict] */
export function answered({ choices, right, answer }, guess, verdict) {
  const isRight = guess === right;
  const said = isRight
    ? "Right. "
    : `Not quite: it is “${choices[right ?? 0]}”, and not “${choices[guess ?? 0]}”. `;
  const mark = html("b", { class: "ksil-mark", "data-tone": isRight ? "up" : "down" }, said);
  return html(
    "p",
    { tabindex: -1, "data-key": "action" },
    right !== null && guess !== undefined && mark,
    verdict,
    html("span", { class: "ksil-answer" }, explained(answer || "Working it out…")),
  );
}
