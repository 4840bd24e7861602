// Marks on the rows that changed cluster: for a moment after a move, and for good against a pin.
import { changesSince, isPin } from "../lib/changes.js";
import { fill, svg, watcher } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { isCalm } from "../lib/motion.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Changes} from "../lib/changes.js" */
/** @import {Frames} from "../lib/types.js" */

const [MOST_MARKS, FLASH_MS, HELD] = [600, 2600, 0.85];

/**
 * Ringed dots in the rows' present colour.
 * @param {Card} card @param {number} radius
 * @param {() => Element} rest what fades while they flash
 */
export function movedMarks(card, radius, rest) {
  const lasting = svg("g", { class: "ksil-moved", "data-since": "pin" });
  const passing = svg("g", { class: "ksil-moved", "data-since": "move", opacity: 0 });
  const [isNewMove, isNew] = [watcher(), watcher()];
  const moveOf = () => JSON.stringify([card.state.moved?.settings, card.state.moved?.streams]);
  isNewMove(moveOf()); // a move from before this view was opened is no news
  /** @type {Animation[]} */
  let playing = [];

  /** @param {Changes} changes @param {Frames} frames @param {(row: number) => number[] | null} placeOf */
  function dots({ drawn }, frames, placeOf) {
    const [{ codes }, { colors }] = [frameAt(frames, frames.best), frames];
    const stride = Math.ceil(drawn.length / MOST_MARKS);
    /** @type {Record<string, string>} */
    const paths = {};
    for (let at = 0; at < drawn.length; at += stride) {
      const [x, y] = placeOf(drawn[at]) ?? [NaN];
      const color = colors[codes[drawn[at]]] ?? card.shell.palette.noise;
      if (Number.isFinite(x + y))
        paths[color] = `${paths[color] ?? ""}M${x.toFixed(1)},${y.toFixed(1)}h0`;
    }
    const width = (drawn.length > 100 ? 1.3 : 2) * radius;
    const edge = { d: Object.values(paths).join(""), "stroke-width": width + 2.4 };
    return [
      svg("path", { ...edge, class: "ksil-moved-edge", "data-rows": drawn.length }),
      ...Object.entries(paths).map(([stroke, d]) =>
        svg("path", { d, stroke, "stroke-width": width }),
      ),
    ];
  }

  function flash() {
    const timing = { duration: FLASH_MS, easing: isCalm() ? "steps(1, end)" : "linear" };
    const fade = (/** @type {number} */ from, /** @type {number} */ to) => ({
      opacity: [from, from, to],
      offset: [0, HELD, 1],
    });
    return [passing.animate(fade(1, 0), timing), rest().animate(fade(0.35, 1), timing)];
  }

  return {
    element: svg("g", {}, lasting, passing),
    /**
     * @param {Frames} frames @param {number} position
     * @param {(row: number) => number[] | null} placeOf @param {...unknown} layout what that depends on
     */
    update(frames, position, placeOf, ...layout) {
      const { moved, baseline, result } = card.state;
      if (!isNew(moved, baseline, frames, position, ...layout)) return;
      const isResult = frames === result.frames && position === frames.best;
      const last = isResult && moved && changesSince(moved, frames);
      const pinned = isResult && baseline && isPin(baseline) && changesSince(baseline, frames);
      if (isNewMove(moveOf()) || !last) {
        playing.forEach((each) => each.cancel());
        playing = last && last.drawn.length ? flash() : [];
      }
      fill(passing, last && playing[0]?.playState === "running" && dots(last, frames, placeOf));
      fill(lasting, pinned && dots(pinned, frames, placeOf));
    },
  };
}
