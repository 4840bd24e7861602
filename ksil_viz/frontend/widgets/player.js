import { box, button, fill, html, watcher } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { clamp } from "../lib/scale.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { roleOf, timeline } from "../panels/timeline.js";
import { viewport } from "../panels/viewport.js";
import { weightCurve } from "../panels/weights.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {Frames, RaceResult} from "../lib/types.js" */

const PHASES = [
  ["Assign", "Every row joins its nearest centroid."],
  ["Score", "Each row gets its silhouette. k-means makes no use of it."],
  ["Weigh", "K-Sil gives doubtful rows less weight, shown as size. In k-means all weigh the same."],
  ["Move", "Each centroid moves to the weighted mean of its rows."],
];
const REFILLED =
  "Every row joins its nearest centroid, but one that wins no row is given a far one.";
const EVEN = "At sensitivity 0 every row weighs the same, as it does in k-means.";
const ENDED = "The result: each side shows its best frame, which need not be its last.";

/** @param {number} phase @param {number} iteration @param {Frames} kmeans @param {Frames} own */
function captionOf(phase, iteration, kmeans, own) {
  const [name, usual] = PHASES[phase];
  const isRefilled = (/** @type {Frames} */ frames) =>
    frameAt(frames, iteration).caveats.some(({ kind }) => kind === "refilled");
  if (name === "Assign" && [kmeans, own].some(isRefilled)) return REFILLED;
  if (name === "Weigh" && own.weights?.every((weight) => weight === 255)) return EVEN;
  return usual;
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
  }));
  const [time, weights, caption] = [
    timeline(card, { phases: PHASES.length }),
    weightCurve(card),
    html("p"),
  ];
  let iteration = 0;
  const steps = PHASES.map(([name], at) =>
    button(`${at + 1} ${name}`, () => time.goTo(iteration * PHASES.length + at)),
  );
  const key = box("hint", "Solid: K-Sil. Dashed: k-means. Ring: its best frame.");
  const outcome = html("p", { class: "ksil-outcome", role: "status" });
  const [isNew, newOutcome] = [watcher(), watcher()];

  return {
    body: [
      box("banner", box("tabs", steps), caption),
      box(
        "panels even",
        sides.map(({ name, plot, score }) => panel(name, plot.element, score)),
      ),
      outcome,
      box(
        "panels low",
        panel("Both runs", time.element, key),
        panel("Weights in K-Sil", weights.element),
      ),
    ],
    draw({ result, scene }) {
      const { frames, kmeans, alpha, verdict, reasons } = /** @type {RaceResult} */ (result);
      if (newOutcome(result)) fill(outcome, html("b", {}, `${verdict} `), reasons);
      const runs = [kmeans, frames].map((each, side) => ({ name: sides[side].name, frames: each }));
      const step = time.update(runs, alpha);
      // A phase plays out on the way to its own step, so each step shows one phase complete.
      const reached = Math.ceil(step - 1e-9);
      const phase = reached % PHASES.length;
      iteration = Math.floor(reached / PHASES.length);
      const within = step - iteration * PHASES.length;
      const ended = time.isOnResult() && step === frames.best * PHASES.length;
      const fresh = isNew(frames, reached, ended);
      runs.forEach(({ frames: own }, side) => {
        const [shown, over] = [ended ? own.best : iteration, iteration >= own.count];
        sides[side].plot.update({
          frames: own,
          shown,
          position: shown + clamp(within - 2, 0, 1),
          colorBy: phase === 1 && !over ? "silhouette" : "cluster",
          weighed: side === 1 && !over ? clamp(Math.max(within - 1, -within), 0, 1) : 0,
        });
        if (!fresh) return;
        const frame = frameAt(own, shown);
        const role = roleOf(own, frame.at);
        const value = html("b", {}, fixed(objectiveOf(frame, alpha)));
        const words = [
          `iteration ${frame.at}${role && ` (${role})`}`,
          ...frame.caveats.map(({ text }) => text),
          "objective ",
        ];
        fill(sides[side].score, words.join(" · "), value);
      });
      weights.update(frames, iteration);
      if (fresh) {
        steps.forEach((each, at) => (each.ariaPressed = String(at === phase && !ended)));
        const draggable = reached === 0 && scene.faithful && card.live;
        caption.textContent =
          (ended ? ENDED : captionOf(phase, iteration, kmeans, frames)) +
          (draggable ? " Drag a centroid to change the start." : "");
      }
    },
  };
};
