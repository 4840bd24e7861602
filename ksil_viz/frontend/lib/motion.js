/** @import {Card} from "./card-types.js" */

/** Whether the user has asked for less motion. */
export const isCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/**
 * A number that glides to its target, or goes there in whole steps if motion is to be reduced.
 * @param {Card} card
 * @param {number} start
 * @param {() => void} [onRest]
 */
export function glider(card, start, onRest = () => {}) {
  let request = 0;
  const state = {
    value: start,
    target: start,
    /** @param {number} target @param {number} seconds @param {boolean} [stepwise] show each step */
    glide(target, seconds, stepwise = false) {
      const calm = isCalm();
      const [from, began] = [state.value, performance.now()];
      const advance = () => {
        const elapsed = (performance.now() - began) / 1000;
        const share = calm && !stepwise ? 1 : Math.min(elapsed / seconds, 1) || 0;
        const exact = from + (target - from) * (stepwise ? share : share * (2 - share));
        state.value = share === 1 ? target : calm ? Math.floor(exact) : exact;
        request = share < 1 ? requestAnimationFrame(advance) : 0;
        card.update();
        if (share === 1) onRest();
      };
      state.jump(from);
      state.target = target;
      request = requestAnimationFrame(advance);
    },
    /** @param {number} value */
    jump(value) {
      cancelAnimationFrame(request);
      state.value = state.target = value;
      card.update();
    },
  };
  card.onClose(() => cancelAnimationFrame(request));
  return state;
}
