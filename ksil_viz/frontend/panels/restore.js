// Keeps a card's edits and settings in the browser, and offers earlier cards' on the same rows.
import { box, button, fill, html, watcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { isSameWork, keep, keptOnRows, offersAmong } from "../lib/storage.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Stored} from "../lib/storage.js" */
/** @import {Kept} from "../lib/types.js" */

const UNKEPT =
  "This browser's storage is full or turned off, so Restore will not have your latest edits. " +
  "To keep them, press Copy code: its last line reopens this card.";

/** @param {Card} card */
export default function restoreBar(card) {
  const { id } = card.shell;
  const own = () => /** @type {Kept | null} */ (card.get("_kept"));
  const [element, isNew] = [box("offers"), watcher()];
  /** @type {Stored[]} */
  let offers = [];
  /** @type {Stored[]} */
  let earlier = [];
  let isUnkept = false;
  /** @type {Stored | null} */
  let restoring = null;

  function look() {
    const now = own();
    if (!now?.digest) return;
    const isKept = !now.is_changed || keep(now.digest, id, now, card.hasEdited());
    isUnkept = !isKept && now.n_changes > 0;
    // Another card that is still at work in the page has lost nothing.
    const isGone = (/** @type {string} */ other) =>
      other !== id &&
      !document.querySelector(`[data-card="${CSS.escape(other)}"]:not([data-stale="silent"])`);
    earlier = keptOnRows(now).filter((each) => isGone(each.card));
    offers = offersAmong(earlier, now, Boolean(card.look.restored));
  }

  /** @param {Stored} offer */
  function forget(offer) {
    for (const each of earlier) if (isSameWork(each, offer)) keep(each.digest, each.card, null);
    card.remember({ restored: true });
    look(); // this card may fit now, if the storage was full
  }

  /** @param {Stored} offer */
  function line(offer) {
    function restore() {
      restoring = offer;
      card.send({ action: "restore", values: { edits: offer.edits, settings: offer.settings } });
    }
    const edits = offer.n_changes ? `${counted(offer.n_changes, "edit")} and ` : "";
    const when = new Date(offer.time).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const words = `This browser kept your ${edits}settings for this table, from ${when}.`;
    return box(
      "restore",
      html("span", { role: "status" }, words),
      button("Restore", restore, { class: "ksil-button ksil-primary" }),
      button("Discard", () => forget(offer), { title: "Delete them from this browser" }),
    );
  }

  look();
  card.listen("_kept", look);

  function update() {
    // The earlier ones go only once Python has taken them over.
    if (restoring && !card.isAsking()) {
      if (!card.get("error")) forget(restoring);
      restoring = null;
    }
    if (!isNew(isUnkept, ...offers.flatMap((each) => [each.card, each.time]))) return;
    const warning = isUnkept && box("restore", html("span", { role: "alert" }, UNKEPT));
    fill(element, warning, offers.map(line));
    element.hidden = !element.firstChild;
  }
  return { element, update, atTop: true };
}
