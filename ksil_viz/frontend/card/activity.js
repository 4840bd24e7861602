// Says when the picture is not the final answer to the controls, and offers Stop.
import { assign, button, html, say } from "../lib/dom.js";
/** @import {Card} from "../lib/types.js" */
/** @import {Channel} from "./channel.js" */

const SILENT =
  "Python is not answering, so the plots may not match the controls. If the kernel is busy, " +
  "the card will catch up. If it was restarted, run the cell again.";

/** @param {Card} card @param {HTMLElement} root @param {Channel} python */
export function activity(card, root, python) {
  const [words, progress] = [html("span"), html("progress", { "aria-label": "Computing" })];
  const stop = button("Stop", () =>
    card.send({ action: card.state.status.stopped ? "resume" : "stop" }),
  );
  const element = html("div", { class: "ksil-activity", hidden: true }, words, progress, stop);
  const notice = html("div", { class: "ksil-error ksil-silence", role: "alert", hidden: true });

  function update() {
    const { status, scene } = card.state;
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
  return { element, notice, update };
}
