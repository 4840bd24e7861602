import { widget } from "../card/widget.js";
import { box, button, fill, html, watcher } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { clamp } from "../lib/scale.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { roleOf, timeline } from "../panels/timeline.js";
import { viewport } from "../panels/viewport.js";
import { weightCurve } from "../panels/weights.js";

const PHASES = [
  ["Assign", "Every row joins its nearest centroid."],
  ["Score", "Each row gets its silhouette. k-means makes no use of it."],
  [
    "Weigh",
    "K-Sil gives well-placed rows more weight, shown as size. In k-means all weigh the same.",
  ],
  ["Move", "Each centroid moves to the weighted mean of its rows."],
];
const DRAG_TIMEOUT_MS = 1000;

/** Send a drag's latest place whenever the result for the one before has arrived. */
function dragSender(/** @type {import("../lib/types.js").Card} */ card) {
  /** @type {object | null} */
  let waiting = null;
  let timer = 0;
  const flush = () => {
    clearTimeout(timer);
    timer = waiting ? setTimeout(flush, DRAG_TIMEOUT_MS) : 0;
    if (waiting) card.model.send(waiting);
    waiting = null;
  };
  card.listen("_result", flush);
  card.onClose(() => clearTimeout(timer));
  return (/** @type {number} */ cluster, /** @type {number[]} */ to) => {
    waiting = { action: "drag", cluster, to };
    if (!timer) flush();
  };
}

export default widget((card) => {
  const options = { port: viewport(card), cells: true, onDragStart: dragSender(card) };
  const sides = ["k-means", "K-Sil"].map((name) => ({
    name,
    plot: scatterPlot(card, options),
    score: html("span", { class: "ksil-side-score", "data-side": name }),
  }));
  const [time, weights, caption] = [timeline(card, PHASES.length), weightCurve(card), html("p")];
  let iteration = 0;
  const steps = PHASES.map(([name], at) =>
    button(`${at + 1} ${name}`, () => time.goTo(iteration * PHASES.length + at)),
  );
  const key = box("hint", "Solid: K-Sil. Dashed: k-means. A ring marks the best.");
  const isNew = watcher();

  return {
    body: [
      box("banner", box("tabs", steps), caption),
      box(
        "panels even",
        sides.map(({ name, plot, score }) => panel(name, plot.element, score)),
      ),
      box(
        "panels wide-first low",
        panel("Both runs", time.element, key),
        panel("Weights in K-Sil", weights.element),
      ),
    ],
    draw({ result: { frames, kmeans, alpha }, scene }) {
      const runs = [kmeans, frames].map((each, side) => ({ name: sides[side].name, frames: each }));
      const step = time.update(runs, alpha);
      // A phase plays out on the way to its own step, so each step shows one phase complete.
      const reached = Math.ceil(step - 1e-9);
      const phase = reached % PHASES.length;
      iteration = Math.floor(reached / PHASES.length);
      const within = step - iteration * PHASES.length;
      const fresh = isNew(frames, reached);
      runs.forEach(({ frames: own }, side) => {
        const over = iteration >= own.count;
        sides[side].plot.update({
          frames: own,
          shown: iteration,
          position: iteration + clamp(within - 2, 0, 1),
          colorBy: phase === 1 && !over ? "silhouette" : "cluster",
          weighed: side === 1 && !over ? clamp(Math.max(within - 1, -within), 0, 1) : 0,
        });
        if (!fresh) return;
        const frame = frameAt(own, iteration);
        const role = roleOf(own, frame.at);
        const value = html("b", {}, fixed(objectiveOf(frame, alpha)));
        const words = [
          `iteration ${frame.at}${role && ` (${role})`}`,
          ...own.caveats,
          "objective ",
        ];
        fill(sides[side].score, words.join(" · "), value);
      });
      weights.update(frames, iteration);
      if (fresh) {
        steps.forEach((each, at) => (each.ariaPressed = String(at === phase)));
        const draggable = reached === 0 && scene.faithful && card.live;
        caption.textContent =
          PHASES[phase][1] + (draggable ? " Drag a centroid to change the start." : "");
      }
    },
  };
});
