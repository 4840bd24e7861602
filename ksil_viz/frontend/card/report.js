// The head of an exported report. It is of the result that was saved, whatever the card then shows.
import { box, html, swatch } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { sum } from "../lib/scale.js";
import { TERMS } from "../lib/terms.js";
import { figures, legendOf, nearest, titleOf, traitList } from "../panels/portrait.js";
import { averages, scores } from "../panels/scores.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {State} from "../lib/card-types.js" */
/** @import {Descriptions, Example, Frames, Report} from "../lib/types.js" */

/** @param {string[]} lines */
function list(lines) {
  return (
    lines.length > 0 &&
    html(
      "ul",
      {},
      lines.map((line) => html("li", {}, line)),
    )
  );
}

/** @param {string[]} heads @param {Child[][]} lines */
function table(heads, lines) {
  const line = (/** @type {"th" | "td"} */ tag, /** @type {Child[]} */ cells) =>
    html(
      "tr",
      {},
      cells.map((each) => html(tag, {}, each)),
    );
  const body = lines.map((cells) => line("td", cells));
  return box("examples", html("table", {}, line("th", heads), body));
}

/** @param {Example[]} examples */
function exampleTable(examples) {
  if (!examples.length) return null;
  return table(
    ["typical row", ...examples[0].cells.map(([name]) => name)],
    examples.map(({ name, cells }) => [name, ...cells.map(([, value]) => value)]),
  );
}

/** A line for each cluster. @param {Frames} frames @param {Descriptions} descriptions */
function overview(frames, { portraits }) {
  const { sizes } = frameAt(frames, frames.best);
  const lines = frames.order.map((cluster) => [
    html("b", {}, swatch(frames.colors[cluster]), titleOf(frames.names[cluster])),
    `${count(sizes[cluster])}\u00a0(${percent(sizes[cluster] / sum(sizes))})`,
    portraits[cluster].traits
      .slice(0, 1)
      .map(({ subject, detail }) => `${subject} ${detail}`)
      .join(""),
  ]);
  return table(["cluster", "rows", "what sets it apart most"], lines);
}

/** @param {Report} report @param {State} state */
export function reportOf({ title, notes, summary }, state) {
  return html(
    "article",
    { class: `ksil-report${summary.length ? "" : " ksil-head-only"}` },
    html("h1", {}, title),
    notes && html("p", { class: "ksil-foreword" }, notes),
    summary.length > 0 && chapters(summary, state),
  );
}

/** @param {string[]} summary @param {State} state */
function chapters(summary, { result, descriptions, stability, edits, about }) {
  const frames = /** @type {Frames} */ (result.frames);
  const [frame, numbers] = [frameAt(frames, frames.best), scores()];
  numbers.update(averages(frame), frame.caveats);
  const sections = frames.order.map((cluster) => {
    const [portrait, color] = [descriptions.portraits[cluster], frames.colors[cluster]];
    return html(
      "section",
      { class: "ksil-section", style: `--ksil-own:${color}` },
      html("h3", {}, swatch(color), titleOf(frames.names[cluster])),
      box("hint", figures(frame, stability, cluster)),
      traitList(portrait.traits, color),
      nearest(portrait, frames),
      exampleTable(portrait.typical),
    );
  });
  return [
    overview(frames, descriptions),
    html("h2", {}, "What was clustered, and how"),
    ...summary.map((line) => html("p", {}, line)),
    list(
      [...about.notes, ...edits.lines.filter(({ kind }) => kind !== "name")].map(
        ({ text }) => text,
      ),
    ),
    box("hint", about.caption),
    html("h2", {}, "How clear the clusters are"),
    numbers.element,
    box("hint", [TERMS.silhouette, TERMS.micro, TERMS.macro].join(" ")),
    list(descriptions.findings.map(({ text }) => text)),
    html("h2", {}, "The clusters"),
    box("hint", `${legendOf(descriptions)} ${stability.note}`),
    ...sections,
    html("h2", {}, "Explore"),
  ];
}
