// What the plots make of a mouse, a pen or a finger.

/**
 * Follow a drag that began with `down`. `end` is told whether the pointer went anywhere, and
 * `over` runs in any case: the browser cancels a touch that it takes for scrolling.
 * @param {PointerEvent} down
 * @param {{move: (event: PointerEvent) => void, end: (moved: boolean) => void, over: () => void}} steps
 */
export function drag(down, { move, end, over }) {
  const target = /** @type {HTMLElement} */ (down.currentTarget);
  const listening = new AbortController();
  const slack = isTouch(down) ? 10 : 3;
  let moved = false;
  target.setPointerCapture(down.pointerId);
  const onMove = (/** @type {PointerEvent} */ event) => {
    moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > slack;
    if (moved) move(event);
  };
  const onEnd = (/** @type {PointerEvent} */ { type }) => {
    listening.abort();
    over();
    if (type === "pointerup") end(moved);
  };
  target.addEventListener("pointermove", onMove, { signal: listening.signal });
  target.addEventListener("pointerup", onEnd, { signal: listening.signal });
  target.addEventListener("pointercancel", onEnd, { signal: listening.signal });
}

/** A finger cannot hover: its tap shows a row, which stays when it lifts. @param {PointerEvent} event */
export function isTouch(event) {
  return event.pointerType === "touch";
}
