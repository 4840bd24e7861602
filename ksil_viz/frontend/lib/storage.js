// Cards' edits and settings in the browser's storage. A host may have none, or none left.
/** @import {Kept} from "./types.js" */

/** @typedef {Kept & {card: string, time: number}} Stored */

const PREFIX = "ksil-viz:1:";
const MOST_OF_A_KIND = 4; // for one table: of the cards with edits, and of those without

/** What cards have kept for a table, the latest first. @param {string} digest @returns {Stored[]} */
export function keptFor(digest) {
  try {
    const stored = JSON.parse(localStorage.getItem(PREFIX + digest) ?? "[]");
    return stored.filter(
      (/** @type {Stored} */ each) => Array.isArray(each?.edits) && each.settings,
    );
  } catch {
    return [];
  }
}

/**
 * Keep one card's state, or with null delete it. No card writes over another's.
 * @param {string} digest @param {string} card @param {Kept | null} kept
 */
export function keep(digest, card, kept) {
  const others = keptFor(digest).filter((each) => each.card !== card);
  const all = kept ? [{ ...kept, card, time: Date.now() }, ...others] : others;
  const latest = (/** @type {boolean} */ edited) =>
    all.filter((each) => each.n_changes > 0 === edited).slice(0, MOST_OF_A_KIND);
  try {
    localStorage.setItem(PREFIX + digest, JSON.stringify([...latest(true), ...latest(false)]));
  } catch {
    // The saved notebook still has the line that reopens the card.
  }
}

/**
 * Choose what to offer: the latest with edits, or else the latest, unless the card has it all.
 * @param {Stored[]} earlier @param {Kept} now
 */
export function offerAmong(earlier, now) {
  const best = earlier.find((each) => each.n_changes > 0) ?? earlier[0];
  const text = (/** @type {Kept} */ { edits, settings }) => JSON.stringify([edits, settings]);
  return best && text(best) !== text(now) ? best : null;
}
