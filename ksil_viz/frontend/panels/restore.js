// Keeps a card's edits and settings in the browser, and offers an earlier card's on the same table.
import { button, html, say } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { keep, keptFor, offerAmong } from "../lib/storage.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Stored} from "../lib/storage.js" */
/** @import {Kept} from "../lib/types.js" */

/** @param {Card} card */
export default function restoreBar(card) {
  const { id } = card.shell;
  const own = () => /** @type {Kept | null} */ (card.get("_kept"));
  const words = html("span", { role: "status" });
  /** @type {Stored | null} */
  let offer = null;
  /** @type {Stored | null} */
  let restoring = null;

  function look() {
    const now = own();
    if (!now?.digest) return;
    if (now.is_changed) keep(now.digest, id, now);
    // Another card that is still at work in the page has lost nothing.
    const isGone = (/** @type {string} */ other) =>
      other !== id &&
      !document.querySelector(`[data-card="${CSS.escape(other)}"]:not([data-stale="silent"])`);
    const earlier = keptFor(now.digest).filter((each) => isGone(each.card));
    offer = card.look.restored ? null : offerAmong(earlier, now);
  }

  /** @param {Stored | null} earlier */
  function forget(earlier) {
    if (earlier) keep(earlier.digest, earlier.card, null);
    offer = null;
    card.remember({ restored: true });
  }

  function restore() {
    restoring = offer;
    card.send({ action: "restore", values: { edits: offer?.edits, settings: offer?.settings } });
  }

  const element = html(
    "div",
    { class: "ksil-restore", hidden: true },
    words,
    button("Restore", restore, { class: "ksil-button ksil-primary" }),
    button("Discard", () => forget(offer), { title: "Delete them from this browser" }),
  );
  look();
  card.listen("_kept", look);

  function update() {
    // The earlier ones go only once Python has taken them over.
    if (restoring && !card.isAsking()) {
      if (!card.get("error")) forget(restoring);
      restoring = null;
    }
    element.hidden = !offer;
    if (!offer) return;
    const edits = offer.n_changes ? `${counted(offer.n_changes, "edit")} and ` : "";
    const when = new Date(offer.time).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    say(words, `This browser kept your ${edits}settings for this table, from ${when}.`);
  }
  return { element, update, atTop: true };
}
