// Cards' edits and settings in the browser's storage. A host may have none, or none left.
/** @import {Kept} from "./types.js" */

/**
 * A card is `scripted` if only cells have edited it. Earlier releases did not say so.
 * @typedef {Kept & {card: string, time: number, scripted?: boolean}} Stored
 */

const PREFIX = "ksil-viz:1:";
const MOST_OF_A_KIND = 4; // for one table: of the scripted cards with edits, and of those without

/** No cell would make these edits again, so they stay until discarded. @param {Stored} stored */
const isByHand = ({ n_changes, scripted }) => n_changes > 0 && !scripted;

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
 * Choose what to offer: all that were edited by hand or, failing those, the latest with edits or
 * else the latest. What the card has already is no offer.
 * @param {Stored[]} earlier @param {Kept} now @param {boolean} answered whether an offer has been
 */
export function offersAmong(earlier, now, answered) {
  const byHand = earlier.filter(isByHand);
  const latest = earlier.find((each) => each.n_changes > 0) ?? earlier[0];
  const text = (/** @type {Kept} */ { edits, settings }) => JSON.stringify([edits, settings]);
  const offers = byHand.length || answered || !latest ? byHand : [latest];
  return offers.filter((each) => text(each) !== text(now));
}
