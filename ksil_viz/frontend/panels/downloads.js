// Buttons for the files that Python makes. They come by message, so the kernel can be anywhere.
import { box, button } from "../lib/dom.js";
/** @import {Card, Panel} from "../lib/card-types.js" */

const FILES = [
  ["Labels", "labels.csv", "Each row's cluster, as CSV"],
  ["Clustering", "clustering.json", "The saved clustering, which labels new rows"],
  ["Report", "report.html", "One page to read, print or send. It holds rows' own values."],
];

/** @param {Card} card @returns {Panel} */
export default function downloads(card) {
  const buttons = FILES.map(([label, text, title]) =>
    button(label, () => card.send({ action: "download", text }), { title }),
  );
  const element = box("actions", box("hint", "Download"), buttons);
  element.hidden = !card.live;
  return { element, update() {}, inFoot: true };
}
