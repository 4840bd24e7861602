// Cards' edits and settings in the browser's storage. A host may have none, or none left.
/** @import {Kept} from "./types.js" */

/**
 * A card is `scripted` if only cells have edited it. Earlier releases did not say so.
 * @typedef {Kept & {card: string, time: number, scripted?: boolean}} Stored
 */

const PREFIX = "ksil-viz:1:";
const MOST_OF_A_KIND = 4; // for one table: of the scripted cards with edits, and of those without

/**
 * No cell would make these edits again, so they stay until discarded. So do those that a cell has
 * since replaced, which Undo still finds in the log.
 * @param {Stored} stored
 */
const isByHand = ({ n_changes, edits, scripted }) => n_changes + edits.length > 0 && !scripted;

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
 * What cards of one kind have kept for the same rows, in any order and with any other columns.
 * @param {Kept} now @returns {Stored[]} the latest first
 */
export function keptOnRows({ digest, marks }) {
  const start = PREFIX + digest.slice(0, digest.lastIndexOf("-") + 1); // the kind, and the length
  const isAlike = (/** @type {string[]} */ own = []) =>
    2 * own.filter((mark) => marks.includes(mark)).length > Math.min(own.length, marks.length);
  try {
    return Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at) ?? "")
      .filter((key) => key.startsWith(start))
      .flatMap((key) => keptFor(key.slice(PREFIX.length)))
      .filter((each) => each.digest === digest || isAlike(each.marks))
      .sort((a, b) => b.time - a.time);
  } catch {
    return [];
  }
}

/** Whether two cards hold the same work. @param {Kept} first @param {Kept} second */
export function isSameWork(first, second) {
  const text = (/** @type {Kept} */ { edits, settings }) =>
    JSON.stringify([edits, settings.plan, settings.column_weights]);
  return text(first) === text(second);
}

/**
 * Keep one card's state, or with null delete it, and tell whether that worked. No card writes over
 * another's.
 * @param {string} digest @param {string} card @param {Kept | null} kept
 * @param {boolean} [hasEdited] in this page
 */
export function keep(digest, card, kept, hasEdited = false) {
  const before = keptFor(digest);
  // A page that was reloaded no longer knows what was done in it.
  const scripted = !hasEdited && before.every((each) => each.card !== card || each.scripted);
  const others = before.filter((each) => each.card !== card);
  const all = kept ? [{ ...kept, card, time: Date.now(), scripted }, ...others] : others;
  const latest = (/** @type {boolean} */ edited) =>
    all.filter((each) => !isByHand(each) && each.n_changes > 0 === edited).slice(0, MOST_OF_A_KIND);
  try {
    const staying = [...all.filter(isByHand), ...latest(true), ...latest(false)];
    localStorage.setItem(PREFIX + digest, JSON.stringify(staying));
    return true;
  } catch {
    return false;
  }
}

/**
 * Choose what to offer: each distinct work by hand or, failing that, the latest with edits or
 * else the latest. What the card has already is no offer.
 * @param {Stored[]} earlier @param {Kept} now @param {boolean} answered whether an offer has been
 */
export function offersAmong(earlier, now, answered) {
  const byHand = earlier
    .filter(isByHand)
    .filter((each, at, all) => all.findIndex((other) => isSameWork(other, each)) === at);
  const latest = earlier.find((each) => each.n_changes > 0) ?? earlier[0];
  const text = (/** @type {Kept} */ { edits, settings }) => JSON.stringify([edits, settings]);
  const offers = byHand.length || answered || !latest ? byHand : [latest];
  return offers.filter((each) => text(each) !== text(now));
}
