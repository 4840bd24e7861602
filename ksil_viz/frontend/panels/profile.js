// The profile: columns against clusters, as a heat table.
import { box, button, html, swatch, watcher } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { sum } from "../lib/scale.js";
import { titleOf } from "./portrait.js";
import { longName, redraw, table, tint } from "./table.js";
/** @import {Card, Panel} from "../lib/card-types.js" */
/** @import {Frames, Profile} from "../lib/types.js" */

const [MOST_SCALES, FLASH_MS] = [3, 1500];

/** Say how to read it. @param {Profile} profile */
export function keyOf({ lines, total }) {
  const scales = new Set(lines.filter((e) => e.ranks).map((e) => `${e.ranks} is ${e.steps}`));
  return [
    "Means and shares, the most telling first. Violet is above all rows, and brown below.",
    scales.size > 0 && `${[...scales].slice(0, MOST_SCALES).join("; ")}.`,
    lines.some(({ clustered }) => !clustered) && "○ is not clustered on.",
    lines.some(({ far }) => far) && "† has far values, which sway its means.",
    lines.some(({ moves }) => moves.some(Boolean)) &&
      "Under a mean is the cluster's centre before and after the refit.",
    total > lines.length && `These are the first ${count(lines.length)} of ${count(total)} lines.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {Card} card @param {Profile} profile @param {Frames} frames
 * @param {number[]} clusters those that are shown @param {string} caption
 */
export function profileTable({ shell }, { lines }, frames, clusters, caption) {
  const { sizes } = frameAt(frames, frames.best);
  const [low, , high] = shell.palette.diverging;
  const head = (/** @type {(Node | string)[]} */ name, /** @type {string} */ size) =>
    html("span", {}, html("b", {}, name), box("hint", size));
  const heads = clusters.map((cluster) =>
    head(
      [swatch(frames.colors[cluster]), titleOf(frames.names[cluster])],
      `${count(sizes[cluster])} (${percent(sizes[cluster] / sum(sizes))})`,
    ),
  );
  const hasScales = new Set(lines.map(({ ranks }) => ranks).filter(Boolean)).size > 1;
  const rows = lines.map((line) => {
    const { column, level, ranks, steps, clustered, far, texts, tints, moves } = line;
    const marks = [hasScales && ranks, !clustered && "○", far && "†"].filter(Boolean).join(" ");
    const name = html(
      "th",
      { scope: "row", title: ranks && `${ranks} is ${steps}` },
      longName(column),
      level !== null && html("b", {}, ` ${level}`),
      html("span", { class: "ksil-aside" }, ` ${marks}`),
    );
    const cells = clusters.map((at) =>
      html(
        "td",
        { style: tint(tints[at] < 0 ? low : high, Math.abs(tints[at])) },
        texts[at],
        moves[at] && box("hint move", moves[at]),
      ),
    );
    return html("tr", {}, name, cells, html("td", {}, texts.at(-1)));
  });
  return table(["", ...heads, head(["All"], counted(sum(sizes), "row"))], rows, caption);
}

/** @param {Card} card @returns {Panel} */
export default function profilePanel(card) {
  const [element, isNew] = [box("sheet profile"), watcher()];
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(card.state.profile?.pasted ?? "");
      copy.textContent = "Copied";
    } catch {
      // There is no clipboard on plain HTTP, so select it to be copied by hand.
      getSelection()?.selectAllChildren(element.querySelector("table") ?? element);
      copy.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (copy.textContent = "Copy"), FLASH_MS);
  });
  copy.title = "Copy the table, to paste into a spreadsheet";

  function update() {
    const { profile, result } = card.state;
    if (!isNew(profile)) return;
    element.inert = !profile; // the last one stays, faintly, so that nothing jumps
    if (!profile) return;
    redraw(
      element,
      "profile",
      profileTable(card, profile, result.frames, result.frames.order, keyOf(profile)),
    );
    element.querySelector("thead th")?.append(copy);
  }
  return { element, update, tab: () => "Profile" };
}
