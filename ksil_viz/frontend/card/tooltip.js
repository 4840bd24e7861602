import { box, fill, html, swatch, watcher } from "../lib/dom.js";
import { cell, fixed } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
/** @import {Card} from "../lib/card-types.js" */

const GAP = 14;

/** Shows the hovered row beside the pointer. @param {Card} card @param {HTMLElement} root */
export function tooltip(card, root) {
  const element = html("div", { class: "ksil-tooltip", role: "status", hidden: true });
  const isNew = watcher();
  const entry = (/** @type {string} */ name, /** @type {string} */ value) => [
    html("span", {}, name),
    html("b", {}, value),
  ];

  function update() {
    const { hover, scene, result, diagnosis } = card.state;
    if (!isNew(hover)) return;
    element.hidden = !hover;
    if (!hover) return;
    const { row, frames } = hover;
    const frame = frameAt(frames, hover.frame);
    const cluster = frame.codes[row];
    const name = cluster < 0 ? "in no cluster" : `cluster ${frames.names[cluster]}`;
    const neighbor =
      frame.at === frames.best ? frames.names[(diagnosis ?? result).neighbors?.[row]] : undefined;
    fill(
      element,
      box("tooltip-head", swatch(frames.colors[cluster] ?? "var(--ksil-noise)"), name),
      entry(scene.index.name, cell(scene.index, row)),
      entry("silhouette", fixed(frame.silhouette(row))),
      neighbor !== undefined && entry("neighbour", neighbor),
      frame.weights && entry("weight", fixed(frame.weights[row] / 255, 2)),
      ...scene.columns
        .filter(({ name }) => name !== scene.index.name)
        .map((column) => entry(column.name, cell(column, row))),
    );
    const bounds = root.getBoundingClientRect();
    const [x, y] = [hover.x - bounds.left, hover.y - bounds.top];
    const { offsetWidth: width, offsetHeight: height } = element;
    const left = x + GAP + width > bounds.width ? x - GAP - width : x + GAP;
    const underHand = matchMedia("(pointer: coarse)").matches;
    const top = underHand || y + GAP + height > bounds.height ? y - GAP - height : y + GAP;
    element.style.transform = `translate(${Math.max(0, left)}px, ${Math.max(0, top)}px)`;
  }
  return { element, update };
}
