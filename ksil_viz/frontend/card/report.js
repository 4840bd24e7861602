// The head of an exported report. It is of the result that was saved, whatever the card then shows.
import { box, html, swatch } from "../lib/dom.js";
import { frameAt } from "../lib/frames.js";
import { figures, legendOf, nearest, titleOf, traitList } from "../panels/portrait.js";
import { averages, scores } from "../panels/scores.js";
/** @import {Example, Frames, Report, State} from "../lib/types.js" */

const SILHOUETTE =
  "A row's silhouette runs from −1 to 1. It is near 1 when the row is much closer to its own " +
  "cluster than to the next, near 0 on a border, and negative when another cluster is closer.";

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

/** @param {Example[]} examples */
function exampleTable(examples) {
  if (!examples.length) return null;
  const line = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ texts) =>
    html(
      "tr",
      {},
      texts.map((each) => html(tag, {}, each)),
    );
  const head = line("th", ["typical row", ...examples[0].cells.map(([name]) => name)]);
  const rows = examples.map(({ name, cells }) =>
    line("td", [name, ...cells.map(([, value]) => value)]),
  );
  return box("examples", html("table", {}, head, rows));
}

/** @param {Report} report @param {State} state */
export function reportOf({ title, notes, summary }, { result, account, about }) {
  const frames = /** @type {Frames} */ (result.frames);
  const [frame, numbers] = [frameAt(frames, frames.best), scores()];
  numbers.update(averages(frame), frame.caveats);
  const sections = frames.order.map((cluster) => {
    const [portrait, color] = [account.portraits[cluster], frames.colors[cluster]];
    return html(
      "section",
      { class: "ksil-section", style: `--ksil-own:${color}` },
      html("h3", {}, swatch(color), titleOf(frames.names[cluster])),
      box("hint", figures(frame, account, cluster)),
      traitList(portrait.traits, color),
      nearest(portrait, frames),
      exampleTable(portrait.typical),
    );
  });
  return html(
    "article",
    { class: "ksil-report" },
    html("h1", {}, title),
    notes && html("p", { class: "ksil-foreword" }, notes),
    html("h2", {}, "What was clustered, and how"),
    summary.map((line) => html("p", {}, line)),
    list([...about.notes, ...about.edits].map(({ text }) => text)),
    box("hint", about.caption),
    html("h2", {}, "How clear the clusters are"),
    numbers.element,
    box("hint", SILHOUETTE),
    list(account.findings.map(({ text }) => text)),
    html("h2", {}, "The clusters"),
    box("hint", `${legendOf(account)} ${account.stability_note}`),
    sections,
    html("h2", {}, "Explore"),
  );
}
