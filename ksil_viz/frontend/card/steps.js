/** @import {Model} from "../lib/types.js" */

const REST_MS = 300;

/**
 * Ask Python for slow work one step at a time, and only while the controls rest. This runs once
 * a widget, however many views it has.
 * @param {Model} model
 */
export function driveSteps(model) {
  let timer = 0;
  let touched = -Infinity;
  const schedule = () => {
    clearTimeout(timer);
    const ticket = model.get("_pending");
    const wait = Math.max(0, touched + REST_MS - performance.now());
    if (ticket) timer = setTimeout(() => model.send({ step: ticket }), wait);
  };
  const touch = () => {
    touched = performance.now();
    schedule();
  };
  model.on("change:_pending", schedule);
  for (const name of Object.keys(model.get("_card").controls)) model.on(`change:${name}`, touch);
  schedule();
  return () => clearTimeout(timer);
}
