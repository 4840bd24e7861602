// Says when the picture is not the final answer to the controls, and offers Stop.
import { assign, button, html, say, watcher } from "../lib/dom.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Channel} from "./channel.js" */

const SILENT =
  "Python is not answering, so the plots may not match the controls. If the kernel is busy, " +
  "the card will catch up. If it was restarted, run the cell again.";
const UNFOLLOWED =
  "The page was reloaded, so the picture and the line that are saved with the notebook no longer " +
  "follow this card. To renew them, run the cell again";
const PICTURE_MS = 1500; // in which a new picture reaches the page, if it still can

/** @param {Card} card @param {HTMLElement} root @param {Channel} python */
export function activity(card, root, python) {
  const [words, progress] = [html("span"), html("progress", { "aria-label": "Computing" })];
  const stop = button("Stop", () =>
    card.send({ action: card.state.status.stopped ? "resume" : "stop" }),
  );
  const element = html("div", { class: "ksil-activity", hidden: true }, words, progress, stop);
  const notice = html("div", { class: "ksil-error ksil-silence", role: "alert", hidden: true });

  const unfollowed = html("div", {
    class: "ksil-restore ksil-unfollowed",
    role: "status",
    hidden: true,
  });
  const [isNewPicture, restores] = [watcher(), card.shell.payloads.includes("kept")];
  let timer = 0;
  card.onClose(() => clearTimeout(timer));

  function comparePictures() {
    const saved = [...document.querySelectorAll(`.ksil-still-${card.shell.id}`)];
    const isOld = (/** @type {Element} */ each) =>
      Number(each.getAttribute("data-version")) < card.get("_status").picture;
    // A dashboard such as Voilà never renews the picture, and has no notebook to save it in.
    const isSaved = document.body.dataset.voila === undefined && saved.length > 0;
    unfollowed.hidden = !(isSaved && saved.every(isOld));
    say(unfollowed, `${UNFOLLOWED}${restores ? " and press Restore." : "."}`);
  }

  function update() {
    const { status, scene } = card.state;
    if (isNewPicture(status.picture)) {
      clearTimeout(timer);
      timer = setTimeout(comparePictures, PICTURE_MS);
    }
    const [silent, asking] = [python.isSilent(), python.awaitsResult()];
    assign(root, { "data-stale": silent ? "silent" : asking && "updating" });
    notice.hidden = !silent;
    say(notice, silent ? SILENT : "");
    element.hidden = silent || !(asking || status.busy || status.stopped);
    const refining = scene.preview ? "Refining…" : "Working…";
    say(words, asking ? "Updating…" : status.stopped ? "Stopped" : refining);
    say(stop, status.stopped ? "Resume" : "Stop");
    progress.value = status.fraction ?? 0;
  }
  return { element, notices: [notice, unfollowed], update };
}
