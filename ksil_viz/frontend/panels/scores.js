import { CALLED, isPin } from "../lib/changes.js";
import { box, button, fill, html, say, watcher } from "../lib/dom.js";
import { fixed, inLine, signed } from "../lib/format.js";
import { objectiveOf } from "../lib/frames.js";
import { explained } from "../lib/terms.js";

/** @import {Card} from "../lib/card-types.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Earlier} from "../lib/types.js" */

/** @typedef {{name: string, value: number, note?: string, gain?: number, isObjective?: boolean}} Score */

/** The scores as large numbers, and beside them whatever qualifies them. */
export function scores(/** @type {Child} */ lead = null, showRows = () => {}) {
  const element = box("scores");
  const isNew = watcher();
  /** @param {Score} score @param {boolean} estimated */
  const tile = ({ name, value, note, gain, isObjective }, estimated) => {
    const tone = gain === undefined || Math.abs(gain) < 0.0005 ? "" : gain > 0 ? "up" : "down";
    return html(
      "div",
      { class: "ksil-score", "data-score": isObjective ? `${name} objective` : name },
      box(
        `score-name key-${name}`,
        html("span", {}, explained(isObjective ? `${name}, the objective` : name)),
      ),
      box("score-value", estimated && html("small", {}, "≈"), fixed(value)),
      box(
        "hint",
        gain === undefined
          ? note
          : button(
              html("span", {}, html("b", { "data-tone": tone }, `${signed(gain)} `), note),
              showRows,
              { class: "ksil-gain", title: "Select and list the rows that differ" },
            ),
      ),
    );
  };
  return {
    element,
    /** @param {Score[]} shown @param {import("../lib/types.js").Note[]} caveats */
    update(shown, caveats, preview = false) {
      if (!isNew(JSON.stringify([shown, caveats, preview]))) return;
      const estimated = preview || caveats.some(({ kind }) => kind === "estimate");
      const tiles = shown.map((score) => tile(score, estimated));
      fill(
        element,
        box("tiles", lead, tiles),
        caveats.length > 0 && box("caveats", inLine(caveats)),
      );
    },
  };
}

/** Micro and macro with what they mean. @param {{micro: number, macro: number}} frame */
export function averages({ micro, macro }) {
  return [
    { name: "micro", value: micro, note: "mean over rows" },
    { name: "macro", value: macro, note: "mean over clusters" },
  ];
}

/**
 * The averages, with their change from a pin. Without one, only the objective is compared.
 * @param {{micro: number, macro: number}} frame @param {Earlier | null} baseline
 * @param {number} [alpha] micro's share of the objective, which has a tile if it is neither
 * @returns {Score[]}
 */
export function compared(frame, baseline, alpha) {
  const own = alpha && alpha < 1 ? [{ name: "objective", value: objectiveOf(frame, alpha) }] : [];
  return [...averages(frame), ...own].map((score, at) => {
    const share = [1, 0, alpha ?? NaN][at];
    const isObjective = share === alpha && at < 2;
    if (!baseline || baseline.is_other_space || (share !== alpha && !isPin(baseline)))
      return { ...score, isObjective };
    const gain = score.value - objectiveOf(baseline, share);
    return { ...score, isObjective, gain, note: `vs ${CALLED[baseline.kind]}` };
  });
}

/** How many clusters there are and, once the controls rest, how good. @param {Card} card */
export function gradeTile(card) {
  const [value, words] = [html("span"), box("hint")];
  const advice = button("", () => card.change({ n_clusters: "auto" }), { class: "ksil-link" });
  /** @param {number | null} [recommended] another k than the one that is shown */
  function update(recommended = null) {
    const { result, descriptions, stability, edits } = card.state;
    const isEdited = edits.lines.some(({ kind }) => kind === "merge" || kind === "split");
    say(value, String(result.frames.names.length));
    const grades = [descriptions.grade, stability.grade].filter(Boolean).join(", ") || "…";
    if (words.textContent !== grades) fill(words, explained(grades));
    say(advice, recommended && card.live && !isEdited ? `try ${recommended}` : "");
    advice.hidden = !advice.textContent;
  }
  const name = box("score-name", "clusters");
  return { element: box("score grade", name, box("score-value", value, advice), words), update };
}
