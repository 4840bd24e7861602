// The cluster in focus, which every panel brings forward.
import { frameAt, rowsWhere } from "../lib/frames.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Frames} from "../lib/types.js" */

/** Its place among the clusters, or -1. @param {Card} card */
export function focusOf(card) {
  const { members } = /** @type {Frames} */ (card.state.result.frames);
  return members.findIndex((labels) => labels.includes(card.get("cluster")));
}

/**
 * Focus on a cluster and select it. A second click lets it go, unless other rows are selected.
 * @param {Card} card @param {number} cluster
 */
export function toggleFocus(card, cluster) {
  const { result, selected, selectedCount, scene } = card.state;
  const frames = /** @type {Frames} */ (result.frames);
  const { codes, sizes } = frameAt(frames, frames.best);
  const rows = rowsWhere(codes.length, (row) => codes[row] === cluster);
  const whole =
    !selected || (selectedCount <= sizes[cluster] && rows.every((row) => selected[row]));
  const off = cluster === focusOf(card) && whole;
  card.change({ cluster: off ? null : frames.members[cluster][0] });
  if (off) card.select([]);
  else if (!scene.preview) card.select(rows, { query: { group: { cluster } } });
}
