// Play, pause, step and scrub over the objective by iteration. No message goes to Python meanwhile.
import { assign, box, button, fill, html, icon, svg, watcher } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { glider } from "../lib/motion.js";
import { clamp, extent, linear, pathThrough, range, ticks } from "../lib/scale.js";
import { line, surface, text } from "../lib/surface.js";
import { defining } from "../lib/terms.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Frames} from "../lib/types.js" */

/** @typedef {{name: string, frames: Frames}} Run the last one is the main one */

const [LEFT, RIGHT, TOP, BOTTOM] = [58, 18, 17, 17];
const [STEP_SECONDS, LONGEST_PLAY] = [0.5, 12];
const RETURN_SECONDS = 0.9;
const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 3 5 8l5 5",
  forward: "M6 3l5 5-5 5",
};

/** What a frame is to its run. @param {Frames} frames @param {number} at */
export function roleOf({ best, count, refused }, at) {
  const roles = [
    at === 0 && "start",
    at === best && "best",
    at >= count - 1 && "last",
    refused[at] && "refused",
  ];
  return roles.filter(Boolean).join(", ");
}

/**
 * @param {Card} card
 * @param {{phases?: number}} [options] `phases` are the steps in an iteration
 */
export function timeline(card, { phases = 1 } = {}) {
  let [last, playing] = [0, false];
  const iteration = () => Math.floor(Math.ceil(place.value - 1e-9) / phases);
  const best = () => (runs.at(-1)?.frames.best ?? 0) * phases;
  const opening = phases > 1 && card.look.step;
  const place = glider(card, opening || card.get("iteration") * phases, () => {
    if (playing) return toResult(RETURN_SECONDS); // the run goes on past its best frame
    if (card.get("iteration") !== iteration()) card.change({ iteration: iteration() });
    if (phases > 1) card.remember({ step: place.value });
  });
  /** Go to a step. `ended` says that this is the result, and no mere step on the way. */
  const goTo = (/** @type {number} */ step, seconds = phases > 1 ? 0.45 : 0.22, ended = false) => {
    playing = false;
    if (phases > 1 && ended !== Boolean(card.look.ended)) card.remember({ ended });
    place.glide(clamp(step, 0, last), seconds);
  };
  const toResult = (seconds = 0.22) => goTo(best(), seconds, true);
  const play = () => {
    if (playing) return goTo(Math.ceil(place.value));
    if (place.value >= last || isOnResult()) place.jump(0);
    const seconds = (last - place.value) * STEP_SECONDS;
    place.glide(last, phases > 1 ? 1.6 * seconds : Math.min(seconds, LONGEST_PLAY), true);
    playing = true;
  };
  const isOnResult = () => place.target === best() && (phases === 1 || Boolean(card.look.ended));
  const neighbour = (/** @type {number} */ by) =>
    goTo(Math.round(playing ? place.value : place.target) + by);
  const tool = (/** @type {keyof typeof ICONS} */ name, /** @type {string} */ title, act = play) =>
    button(icon(ICONS[name]), act, { title, "aria-label": title });
  const toggle = tool("play", "Play");
  const [status, refusals] = [box("status"), assign(box("hint refusals"), defining("guard"))];
  const back = button("Show the result", () => toResult(), { class: "ksil-button ksil-small" });
  const away = box("away", html("span", {}, "This iteration is not the result."), back);
  const transport = box(
    "transport",
    box(
      "row",
      tool("back", "Step back", () => neighbour(-1)),
      toggle,
      tool("forward", "Step forward", () => neighbour(1)),
    ),
    status,
  );

  const [chart, head] = [svg("g"), svg("g")];
  const area = surface(card, "timeline", "Objective by iteration", head, chart);
  const oninput = () => goTo(scrubber.valueAsNumber);
  const scrubber = html("input", {
    type: "range",
    name: "iteration",
    "aria-label": "Iteration",
    oninput,
  });
  area.element.append(scrubber, away);
  const [newResult, newChart, newHead, newToggle] = range(4).map(watcher);
  let x = linear([0, 1], [0, 1]);
  /** @type {Run[]} */
  let runs = [];
  card.listen("iteration", () => {
    const told = card.get("iteration");
    if (!playing && told !== Math.floor(place.target / phases)) place.glide(told * phases, 0.22);
  });

  /** @param {number} alpha @param {number} known how many frames may be shown */
  function drawChart(alpha, known) {
    const series = runs.map(({ frames }) =>
      range(Math.min(frames.count, known)).map((at) => objectiveOf(frameAt(frames, at), alpha)),
    );
    const [low, high] = extent(series.flat(), 0, 0.002);
    const bottom = area.height - BOTTOM;
    x = linear([0, Math.max(last / phases, 1e-9)], [LEFT, area.width - RIGHT]);
    const y = linear([low, high], [bottom - 6, TOP + (phases > 1 ? 16 : 4)]);
    const drawn = runs.map(({ name, frames }, run) => {
      const points = series[run].map((value, at) => [x(at), y(value)]);
      const [bx, by] = points[frames.best] ?? [];
      const isDecided = known === Infinity;
      const main = run === runs.length - 1;
      return svg(
        "g",
        {
          class: main ? "ksil-objective" : "ksil-baseline",
          "data-run": name,
          "data-best": frames.best,
        },
        svg("path", { d: pathThrough(points), class: "ksil-curve" }),
        points.map(([cx, cy], at) =>
          frames.refused[at]
            ? svg("path", { d: `M${cx - 3},${cy - 3}l6,6m0,-6l-6,6`, class: "ksil-refused" })
            : points.length <= 60 && svg("circle", { cx, cy, r: 2 }),
        ),
        isDecided && svg("circle", { cx: bx, cy: by, r: 5.5, class: "ksil-best" }),
        isDecided && main && text("best", bx + (frames.best ? 0 : 14), by - 9, "name middle halo"),
      );
    });
    const marks = ticks([0, Math.floor(last / phases)], area.width / 45, 1);
    fill(
      chart,
      line([LEFT, bottom], [x.range[1], bottom], "zero"),
      marks.map((at) => text(at ? String(at) : "start", x(at), bottom + 13, "tick middle")),
      [low, high].map((value) => text(fixed(value), LEFT - 12, y(value) + 3.5, "tick end")),
      text("objective", 0, 0, "title middle", {
        transform: `translate(9,${area.height / 2}) rotate(-90)`,
      }),
      drawn,
    );
  }

  return {
    element: box(
      "timeline-row",
      transport,
      area.element,
      box("guard", card.control("guard", true), refusals),
    ),
    goTo,
    toResult: () => toResult(),
    isOnResult,
    isAtEnd: () => last > 0 && place.value >= last,
    /** Leave the result, for other rows. Python has gone to their start, or where it was told to. */
    startOver() {
      [playing, last] = [false, 0];
      card.remember({ ended: false, step: 0 });
      place.jump(card.live ? card.get("iteration") * phases : 0);
    },
    /**
     * @param {Run[]} shown @param {number} alpha micro's share of the objective
     * @param {boolean} [veiled] whether to keep back all that is yet to come
     * @returns {number} the position, in steps
     */
    update(shown, alpha, veiled = false) {
      runs = shown;
      const { frames } = runs[runs.length - 1];
      if (newResult(frames)) {
        last = Math.max(...runs.map((run) => run.frames.count)) * phases - 1;
        // The player stays on its step, so that a slider's effect on that very step can be seen.
        const kept = card.look.ended ? best() : Math.round(playing ? place.value : place.target);
        playing = false;
        place.jump(Math.min(phases > 1 ? kept : card.get("iteration"), last));
        if (phases > 1 && card.get("iteration") !== iteration())
          card.change({ iteration: iteration() });
        assign(scrubber, { min: 0, max: last });
        const refused = frames.refused.filter(Boolean).length;
        fill(refusals, refused > 0 && `× ${refused} refused`);
      }
      const known = veiled ? iteration() + 1 : Infinity;
      if (area.width && newChart(frames, known, area.width, area.height)) drawChart(alpha, known);
      refusals.hidden = veiled;
      if (newHead(x, place.value)) {
        const at = x(place.value / phases);
        fill(head, line([at, TOP], [at, area.height - BOTTOM], "playhead"));
        const now = phases > 1 ? iteration() : Math.round(place.value);
        const role = phases > 1 ? "" : roleOf(frames, now);
        const stalled = role.includes("last") && !frames.converged ? ", not converged" : "";
        fill(status, html("b", {}, `Iteration ${now}`), role && ` ${role}${stalled}`);
        scrubber.value = String(Math.round(playing ? place.value : place.target));
      }
      away.hidden = veiled || playing || isOnResult();
      if (newToggle(playing)) {
        const title = playing ? "Pause" : "Play";
        fill(
          assign(toggle, { title, "aria-label": title }),
          icon(playing ? ICONS.pause : ICONS.play),
        );
      }
      return place.value;
    },
  };
}
