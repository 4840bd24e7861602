// The head of an exported page. A report is of the result that was saved, whatever the card shows.
import { box, html, swatch } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { range, sum } from "../lib/scale.js";
import { TERMS } from "../lib/terms.js";
import { figures, legendOf, nearest, titleOf, traitList } from "../panels/portrait.js";
import { keyOf, profileTable } from "../panels/profile.js";
import { scatterPlot } from "../panels/scatter.js";
import { averages, gradeTile, scores } from "../panels/scores.js";
import { silhouettePlot } from "../panels/silhouette.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card} from "../lib/card-types.js" */
/** @import {Descriptions, Example, Frames, Profile, Report} from "../lib/types.js" */

const CLUSTERS_ACROSS = 6; // more would not fit on paper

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
  return box("examples", html("table", {}, html("thead", {}, line("th", heads)), body));
}

/** The rows go across, since they are few and their columns many. @param {Example[]} examples */
function exampleTable(examples, /** @type {string} */ key) {
  if (!examples.length) return null;
  return table(
    [`typical rows${key === "row" ? "" : `, by ${key}`}`, ...examples.map(({ name }) => name)],
    examples[0].cells.map(([name], at) => [name, ...examples.map(({ cells }) => cells[at][1])]),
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
      .map(({ subject, detail }) => `${subject} ${detail} in the rest`)
      .join(""),
  ]);
  return table(["cluster", "rows", "what sets it apart most (medians and shares)"], lines);
}

/** @param {Card} card @param {Profile} profile @param {Frames} frames */
function profileTables(card, profile, frames) {
  const count = Math.ceil(frames.order.length / CLUSTERS_ACROSS);
  const each = Math.ceil(frames.order.length / count);
  return range(count).map((at) => {
    const clusters = frames.order.slice(at * each, (at + 1) * each);
    return box("sheet profile", profileTable(card, profile, frames, clusters, ""));
  });
}

/** The plots for paper, which nothing done in the card can change. @param {Card} card */
function printedPlots(card) {
  const state = { ...card.state, selected: null, selectedCount: 0, hover: null };
  const still = { ...card, state, look: {} };
  const [bands, points] = [silhouettePlot(still), scatterPlot(still)];
  const view = { frames: state.result.frames, position: state.result.frames.best };
  const element = box("printed", bands.element, points.element, box("hint", state.scene.note));
  element.inert = true;
  return { element, update: () => [bands, points].forEach((plot) => plot.update(view)) };
}

/** @param {string[]} summary @param {Card} card @param {HTMLElement} plots */
function chapters(summary, card, plots) {
  const { result, descriptions, stability, edits, about, profile } = card.state;
  const frames = /** @type {Frames} */ (result.frames);
  const grade = gradeTile(card);
  const [frame, numbers] = [frameAt(frames, frames.best), scores(grade.element)];
  grade.update();
  numbers.update(averages(frame), frame.caveats);
  const sections = frames.order.map((cluster) => {
    const [portrait, color] = [descriptions.portraits[cluster], frames.colors[cluster]];
    return html(
      "section",
      { class: "ksil-section", style: `--ksil-own:${color}` },
      html("h3", {}, swatch(color), titleOf(frames.names[cluster])),
      box("hint", figures(frame, stability, cluster)),
      traitList(portrait.traits, color, portrait.withheld),
      nearest(portrait, frames),
      exampleTable(portrait.typical, card.state.scene.index.name),
    );
  });
  const done = [...about.notes, ...edits.lines.filter(({ kind }) => kind !== "name")];
  return [
    overview(frames, descriptions),
    ...(profile?.lines.length
      ? [
          html("h2", {}, "Profile"),
          box("hint", keyOf(profile)),
          ...profileTables(card, profile, frames),
        ]
      : []),
    html("h2", {}, "How clear the clusters are"),
    numbers.element,
    box("hint", [TERMS.silhouette, TERMS.micro, TERMS.macro].join(" ")),
    list(descriptions.findings.map(({ text }) => text)),
    plots,
    html("h2", {}, "The clusters"),
    box("hint", `${legendOf(descriptions)} ${stability.note}`),
    ...sections,
    html("h2", {}, "What was clustered, and how"),
    ...summary.map((line) => html("p", {}, line)),
    list(done.map(({ text }) => text)),
    box("hint", about.caption),
    html("h2", { class: "ksil-explore" }, "Explore"),
  ];
}

/** @param {Report} report @param {Card} card */
export function reportOf({ title, notes, summary }, card) {
  const plots = summary.length > 0 && printedPlots(card);
  const element = html(
    "article",
    { class: plots ? "ksil-report" : "ksil-report ksil-head-only" },
    html("h1", {}, title),
    notes && html("p", { class: "ksil-foreword" }, notes),
    plots && chapters(summary, card, plots.element),
  );
  return { element, update: () => plots && plots.update() };
}
