// The lesson's words: a story above the plots, and below them its questions and the way on.
import { box, button, fill, html, refill, watcher } from "../lib/dom.js";
import { explained } from "../lib/terms.js";
import { answered, asked, revealButton } from "./guess.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Puzzle} from "../lib/types.js" */

/** @typedef {{guesses: (number | undefined)[], revealed: boolean}} Attempt */

const EXPLORING =
  "You are exploring: watch when micro and macro part, and when they meet. Imbalance is A's size " +
  "over B's or C's, and overlap moves B and C together.";
const OWN_TABLE =
  "Each bar is one row's silhouette. Micro is the mean of all the bars, and macro is the mean of " +
  "the clusters' means.";
/** @type {Attempt} */
const UNTRIED = { guesses: [], revealed: false };

/** @param {Card} card */
export function story(card) {
  const [top, questions, way] = [box("story"), box("questions"), box("way")];
  const isNew = watcher();
  /** @type {Map<string, Attempt>} */
  const attempts = new Map();
  const control = () => card.state.about.controls.scenario;
  const preset = () => control().presets[card.get("scenario")];
  const attemptAt = (/** @type {Puzzle} */ { scenario }) => attempts.get(scenario) ?? UNTRIED;

  /** The question about the rows on screen, unless the sliders have left the chosen scenario. */
  function current() {
    const { course, lesson } = card.state;
    const puzzle = course.steps[card.get("scenario")] ?? lesson.puzzle;
    const holds = Object.entries(preset()).every(
      ([name, value]) => card.get(name) === value || name in (puzzle?.shows ?? {}),
    );
    return holds && puzzle?.scenario === card.get("scenario") ? puzzle : null;
  }

  /** @param {Puzzle} puzzle */
  function asking(puzzle) {
    const attempt = attemptAt(puzzle);
    const change = (/** @type {Partial<Attempt>} */ patch) => {
      attempts.set(puzzle.scenario, { ...attemptAt(puzzle), ...patch });
      card.update();
    };
    const isQuiz = puzzle.questions.length > 1;
    const reveal = revealButton(isQuiz ? "Mark my answers" : "Reveal", () => {
      change({ revealed: true });
      requestAnimationFrame(() => way.scrollIntoView({ block: "nearest" })); // once it is drawn
      if (Object.keys(puzzle.shows).length && card.canShow(puzzle.shows)) card.change(puzzle.shows);
    });
    const each = puzzle.questions.map((question, at) => {
      const guess = attempt.guesses[at];
      const onGuess = (/** @type {number} */ choice) =>
        change({ guesses: Object.assign([...attemptAt(puzzle).guesses], { [at]: choice }) });
      const [words, choices] = asked(question, guess, onGuess, !isQuiz && reveal);
      const blank = isQuiz && guess === undefined && html("b", {}, "Not answered. ");
      return box("question", words, attempt.revealed ? answered(question, guess, blank) : choices);
    });
    if (!attempt.revealed) return [...each, isQuiz && box("guesses", reveal)];
    const right = puzzle.questions.filter(({ right }, at) => attempt.guesses[at] === right).length;
    const score = html("b", { role: "status" }, `You got ${right} of ${each.length} right.`);
    return [
      ...each,
      isQuiz &&
        box(
          "row",
          score,
          button("Try again", () => change(UNTRIED)),
        ),
      html("p", { class: "ksil-takeaway" }, html("b", {}, "Take away: "), puzzle.takeaway),
    ];
  }

  /** Back and Next, through the scenarios that this page can show. @param {boolean} isDone */
  function steps(isDone) {
    const { options, presets } = control();
    const names = options.map(([name]) => name).filter((name) => card.canShow(presets[name]));
    const at = names.indexOf(card.get("scenario"));
    const stepTo = (/** @type {string} */ label, /** @type {string | undefined} */ scenario) => {
      const go = () => {
        card.change({ ...presets[scenario ?? ""], scenario });
        top.scrollIntoView({ block: "nearest" });
      };
      const look = `ksil-button${isDone && scenario && label === "Next" ? " ksil-primary" : ""}`;
      return button(label, go, { class: look, disabled: !scenario, "data-key": label });
    };
    const place = html("span", {}, `Step ${at + 1} of ${names.length}`);
    return [stepTo("Back", names[at - 1]), place, stepTo("Next", names[at + 1])];
  }

  /** @returns {boolean} whether the answer is to be kept off the screen */
  function update() {
    const { own } = card.state.result;
    const puzzle = own ? null : current();
    const attempt = puzzle && attemptAt(puzzle);
    const isOnItsWay = !puzzle && card.isAsking(); // the next rows may have a question
    if (!isOnItsWay && isNew(JSON.stringify([puzzle, card.get("scenario")]), attempt)) {
      const back = button("Back to the scenario", () => card.change(preset()), {
        "data-key": "action",
        hidden: own || !card.canShow(preset()),
      });
      const words = puzzle?.story ?? (own ? OWN_TABLE : EXPLORING);
      refill(top, html("p", {}, explained(words)), !puzzle && back);
      refill(questions, puzzle && asking(puzzle));
      if (own) fill(way);
      else refill(way, steps(Boolean(attempt?.revealed)));
      isVeiled = attempt?.revealed === false;
    }
    return isVeiled;
  }
  let isVeiled = false;
  return { top, bottom: [questions, way], update };
}
