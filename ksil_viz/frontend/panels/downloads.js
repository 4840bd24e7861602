// Buttons for the files that Python makes. They come by message, so the kernel can be anywhere.
import { assign, box, button, fill, html } from "../lib/dom.js";
import { longName } from "./table.js";
/** @import {Card, Panel} from "../lib/card-types.js" */

const FILES = [
  ["Labels", "labels.csv", "Each row's cluster, as CSV"],
  ["Clustering", "clustering.json", "The saved clustering, which labels new rows"],
];

/** The Report button, which first asks about the columns that were not clustered on. @param {Card} card */
function reportButton(card) {
  const menu = html("div", {
    class: "ksil-report-menu",
    role: "group",
    "aria-label": "Report",
    tabindex: -1,
    hidden: true,
  });
  const ticked = new Set();
  const others = () => card.state.describable.columns;
  /** @param {boolean} open */
  function show(open) {
    menu.hidden = !open;
    assign(opener, { "aria-expanded": String(open) });
  }
  function download() {
    const describe = others()
      .map(([key]) => key)
      .filter((key) => ticked.has(key));
    card.send({ action: "download", text: "report.html", values: { describe } });
    show(false);
    opener.focus();
  }
  /** @param {any[]} column */
  function tick([key, name]) {
    const onchange = () => ticked.delete(key) || ticked.add(key);
    const input = html("input", { type: "checkbox", checked: ticked.has(key), onchange });
    return html("label", {}, input, longName(name));
  }
  function ask() {
    if (!others().length) return download();
    const hint = box("hint", "Also describe the clusters by these, as shares and averages only:");
    fill(menu, hint, box("report-ticks", others().map(tick)), button("Download report", download));
    show(menu.hidden === true);
  }
  const opener = button("Report", ask, { title: "One page to read, print or send" });
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) =>
    key === "Escape" && (show(false), opener.focus());
  const onfocusout = (/** @type {{relatedTarget: Node | null}} */ { relatedTarget }) =>
    element.contains(relatedTarget) || show(false);
  const element = html(
    "span",
    { class: "ksil-report-button", onkeydown, onfocusout },
    opener,
    menu,
  );
  return element;
}

/** @param {Card} card @returns {Panel} */
export default function downloads(card) {
  const buttons = FILES.map(([label, text, title]) =>
    button(label, () => card.send({ action: "download", text }), { title }),
  );
  const element = box("actions", box("hint", "Download"), buttons, reportButton(card));
  element.hidden = !card.live;
  return { element, update() {}, inFoot: true };
}
