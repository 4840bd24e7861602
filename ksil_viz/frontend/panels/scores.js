import { box, fill, html, watcher } from "../lib/dom.js";
import { fixed, inLine, signed } from "../lib/format.js";
import { explained } from "../lib/terms.js";

/** @typedef {{name: string, value: number, note?: string, gain?: number}} Score */

/** The scores as large numbers, and beside them whatever qualifies them. */
export function scores() {
  const element = box("scores");
  const isNew = watcher();
  /** @param {Score} score @param {boolean} estimated */
  const tile = ({ name, value, note, gain }, estimated) => {
    const tone = gain === undefined || Math.abs(gain) < 0.0005 ? "" : gain > 0 ? "up" : "down";
    return html(
      "div",
      { class: "ksil-score", "data-score": name },
      box(`score-name key-${name}`, explained(name)),
      box("score-value", estimated && html("small", {}, "≈"), fixed(value)),
      box("hint", gain !== undefined && html("b", { "data-tone": tone }, `${signed(gain)} `), note),
    );
  };
  return {
    element,
    /** @param {Score[]} shown @param {import("../lib/types.js").Note[]} caveats */
    update(shown, caveats, preview = false) {
      if (!isNew(JSON.stringify([shown, caveats, preview]))) return;
      const estimated = preview || caveats.some(({ kind }) => kind === "estimate");
      const tiles = shown.map((score) => tile(score, estimated));
      fill(element, box("tiles", tiles), caveats.length > 0 && box("caveats", inLine(caveats)));
    },
  };
}

/** Micro and macro with what they mean. @param {{micro: number, macro: number}} frame */
export function averages({ micro, macro }) {
  return [
    { name: "micro", value: micro, note: "mean over rows" },
    { name: "macro", value: macro, note: "mean of cluster means" },
  ];
}
