// A saved page has no Python to keep the result before, or a pin, so it keeps them itself.
import { earlierOf } from "../lib/changes.js";
import { decode } from "../lib/codec.js";
import { watcher } from "../lib/dom.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Shown} from "../lib/changes.js" */

/** @param {Card} card */
export function pageHistory(card) {
  const { state, shell } = card;
  const [names, isNew] = [Object.keys(shell.grid ?? {}), watcher()];
  const present = () => ({
    frames: state.result.frames,
    scene: state.scene,
    settings: Object.fromEntries(names.map((name) => [name, card.get(name)])),
  });
  /** @type {{shown?: Shown, previous?: Shown, pin?: Shown}} */
  const held = {};
  let isDragging = false;
  /** @type {Record<string, () => void>} */
  const actions = {
    pin: () => (held.pin = held.shown),
    unpin: () => (held.pin = undefined),
    back: () => held.pin && card.change(held.pin.settings),
  };
  return {
    /** Do what Python would with a message. @param {{action: string, continues?: boolean}} message */
    hear({ action, continues = false }) {
      if (action === "change") isDragging = continues;
      actions[action]?.();
    },
    update() {
      const now = present();
      const isMoved = JSON.stringify(now.settings) !== JSON.stringify(held.shown?.settings);
      if (card.isAsking() || !isNew(now.frames, JSON.stringify(now.settings), held.pin)) return;
      if (isMoved) {
        held.previous = (isDragging && held.previous) || held.shown;
        held.shown = now;
        state.moved = held.previous ? earlierOf("move", held.previous, now) : null;
      }
      state.baseline = held.pin ? earlierOf("pin", held.pin, now) : decode(card.get("_baseline"));
    },
  };
}
