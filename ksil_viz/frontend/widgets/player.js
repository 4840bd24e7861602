import { box, button, fill, html, refill, say, watcher } from "../lib/dom.js";
import { fixed, inLine, percent } from "../lib/format.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { clamp } from "../lib/scale.js";
import { explained } from "../lib/terms.js";
import { answered, asked, revealButton } from "../panels/guess.js";
import { panel } from "../panels/panel.js";
import { PHASES, captionOf } from "../panels/phases.js";
import { scatterPlot } from "../panels/scatter.js";
import { roleOf, timeline } from "../panels/timeline.js";
import { viewport } from "../panels/viewport.js";
import { weightCurve } from "../panels/weights.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {Card} from "../lib/card-types.js" */
/** @import {RaceResult} from "../lib/types.js" */

const ENDED = "The result: each side shows its best iteration, which need not be its last.";

/** What the race is for, and how the two differ. @param {number} alpha @param {boolean} guard */
function aimOf(alpha, guard) {
  const mix = `${percent(alpha)} micro and ${percent(1 - alpha)} macro`;
  return (
    "k-means and K-Sil both look for clusters by moving centroids (◆), here from the same start. " +
    "In k-means, rows on a border pull a centroid as hard as any. K-Sil weighs them less, so that " +
    "it can move toward the rows that clearly belong. Each keeps the iteration with its highest " +
    `objective, here the ${["macro", "micro"][alpha] ?? mix} silhouette` +
    (guard ? ", but K-Sil passes over any that its guard refuses." : ".")
  );
}

/** The verdict, which in a scene waits for a guess. @param {Card} card @param {() => void} toResult */
function outcomePanel(card, toResult) {
  const element = html("div", { class: "ksil-questions ksil-outcome", role: "status" });
  const isNew = watcher();
  /** @type {{guess?: number, of?: RaceResult}} a guess is about the run that it was made for */
  let attempt = {};
  /** @param {RaceResult} race @param {boolean} veiled */
  function update(race, veiled) {
    if (!isNew(race, veiled, attempt)) return;
    const question = { ...race, answer: race.reasons };
    const guess = attempt.of === race ? attempt.guess : undefined;
    const onGuess = (/** @type {number} */ at) => {
      attempt = { guess: at, of: race };
      card.update();
    };
    const content = veiled
      ? asked(question, guess, onGuess, revealButton("Reveal", toResult))
      : answered(question, guess, html("b", {}, `${race.verdict} `));
    refill(element, box("question", content));
  }
  return { element, update };
}

/** @type {LayOut} */
export default (card) => {
  const onDragStart = (/** @type {number} */ cluster, /** @type {number[]} */ to) =>
    card.send({ action: "drag", cluster, to }, true);
  const options = { port: viewport(card), cells: true, onDragStart };
  const sides = ["k-means", "K-Sil"].map((name) => ({
    name,
    plot: scatterPlot(card, options),
    score: html("span", { class: "ksil-side-score", "data-side": name }),
    caveats: box("caveats"), // below the plot, which must not move under a drag
  }));
  const [time, weights] = [timeline(card, { phases: PHASES.length }), weightCurve(card)];
  const reveal = () => {
    time.toResult();
    sides[0].plot.element.scrollIntoView({ block: "nearest" });
  };
  const [aim, caption, outcome] = [html("p"), html("p"), outcomePanel(card, reveal)];
  let iteration = 0;
  const steps = PHASES.map((name, at) =>
    button(`${at + 1} ${name}`, () => time.goTo(iteration * PHASES.length + at)),
  );
  const key = box("hint", "Solid: K-Sil. Dashed: k-means. ○ is where a centroid began.");
  const [isNew, newAim, newScene] = [watcher(), watcher(), watcher()];
  newScene(card.state.result.scene);
  /** The scenes whose result has been seen. The user's own table has no question. */
  const revealed = new Set([null]);

  return {
    body: [
      box("aim", aim),
      box("banner", box("tabs", steps), caption),
      box(
        "panels even",
        sides.map(({ name, plot, score, caveats }) => panel(name, [plot.element, caveats], score)),
      ),
      outcome.element,
      box(
        "panels low",
        panel("Both runs", time.element, key),
        panel("Weights in K-Sil", weights.elements),
      ),
    ],
    draw({ result, scene }) {
      const race = /** @type {RaceResult} */ (result);
      const { frames, kmeans, alpha, sensitivity } = race;
      const guard = card.get("guard");
      if (newAim(alpha, guard)) fill(aim, explained(aimOf(alpha, guard)));
      if (newScene(race.scene)) time.startOver();
      if (card.look.ended || time.isAtEnd()) revealed.add(result.scene);
      const veiled = !revealed.has(result.scene);
      outcome.update(race, veiled);
      const runs = [kmeans, frames].map((each, side) => ({ name: sides[side].name, frames: each }));
      const step = time.update(runs, alpha, veiled);
      // A phase plays out on the way to its own step, so each step shows one phase complete.
      const reached = Math.ceil(step - 1e-9);
      const phase = reached % PHASES.length;
      iteration = Math.floor(reached / PHASES.length);
      const within = step - iteration * PHASES.length;
      const ended = time.isOnResult() && step === frames.best * PHASES.length;
      const fresh = isNew(frames, reached, ended, veiled);
      runs.forEach(({ frames: own }, side) => {
        const [shown, over] = [ended ? own.best : iteration, iteration >= own.count];
        sides[side].plot.update({
          frames: own,
          shown,
          position: shown + clamp(within - 2, 0, 1),
          colorBy: phase === 1 && !over ? "silhouette" : "cluster",
          weighed: side === 1 && !over ? clamp(Math.max(within - 1, -within), 0, 1) : 0,
          ahead: !veiled,
        });
        if (!fresh) return;
        const frame = frameAt(own, shown);
        const role = roleOf(veiled ? { ...own, best: -1 } : own, frame.at);
        const value = html("b", {}, fixed(objectiveOf(frame, alpha)));
        fill(sides[side].score, `iteration ${frame.at}${role && ` (${role})`} · objective `, value);
        say(sides[side].caveats, inLine(frame.caveats));
      });
      weights.update(frames, iteration, sensitivity);
      if (fresh) {
        steps.forEach((each, at) => (each.ariaPressed = String(at === phase && !ended)));
        const draggable = reached === 0 && scene.faithful && card.live;
        const now = {
          iteration,
          isEven: sensitivity === 0,
          isWhole: scene.total === scene.x.length,
        };
        caption.textContent =
          (ended ? ENDED : captionOf(phase, runs, now)) +
          (draggable ? " Drag a centroid to change the start." : "");
      }
    },
  };
};
