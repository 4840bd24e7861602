// A button for each k at which the groups are separate or distinct, from coarse to fine.
import { box, button, refill, watcher } from "../lib/dom.js";
/** @import {Card} from "../lib/card-types.js" */

/** @param {Card} card */
export function levelButtons(card) {
  const [element, isNew] = [box("row"), watcher()];

  /** @param {number[]} levels @param {number} shown */
  function update(levels, shown) {
    element.hidden = levels.length < 2;
    if (!isNew(String(levels), shown)) return;
    const buttons = levels.map((k) =>
      button(`${k} groups`, () => card.change({ n_clusters: k }), {
        "aria-pressed": String(k === shown),
        "data-key": k,
        disabled: !card.live && !card.shell.grid?.n_clusters?.includes(k),
      }),
    );
    refill(
      element,
      buttons.flatMap((each, at) => (at ? ["→", each] : [each])),
    );
  }
  return { element, update };
}
