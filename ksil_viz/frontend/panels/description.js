// What one cluster is, in words and small pictures. The cards and the report share these parts.
import { box, html, svg, swatch } from "../lib/dom.js";
import { amount, counted, fixed, percent } from "../lib/format.js";
import { sum } from "../lib/scale.js";
import { explained } from "../lib/terms.js";
import { longName } from "./table.js";
/** @import {Frame} from "../lib/frames.js" */
/** @import {Descriptions, Example, Frames, Description, Stability, Trait} from "../lib/types.js" */

const [WIDTH, HEIGHT] = [46, 15];
export const NO_TRAITS = [
  "No one column sets it apart.",
  "What sets it apart, if anything, is left out of this page.",
];

/** Say how to read the traits. @param {Descriptions} descriptions */
export function legendOf({ clusters, sampled }) {
  const aside = clusters.some(({ traits }) => traits.some(({ clustered }) => !clustered));
  const medians = `Medians and shares${sampled ? " in a sample" : ""}, against the rest in grey.`;
  return `${medians}${aside ? " ○ is not clustered on." : ""}`;
}

/** A cluster's name, which a bare number is too short for. @param {string} name */
export function titleOf(name) {
  return /^\d+$/.test(name) ? `Cluster ${name}` : name;
}

/** Two shares as bars, or two histograms. @param {Trait} trait @param {string} color */
function picture({ own, rest }, color) {
  const tallest = Math.max(...own, ...rest) || 1;
  const steps = (/** @type {number[]} */ shares) => {
    const tops = shares.map((share) => (HEIGHT * (1 - share / tallest)).toFixed(1));
    return `M0,${HEIGHT}${tops.map((top) => `V${top}h${WIDTH / tops.length}`).join("")}V${HEIGHT}Z`;
  };
  const bar = (/** @type {number} */ share, /** @type {number} */ top) =>
    `M0,${top}h${Math.max(share * WIDTH, 0.7)}v5.5H0Z`;
  const isShare = own.length === 1;
  return svg(
    "svg",
    { class: "ksil-spark", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" },
    isShare && svg("path", { d: bar(1, 1.5) + bar(1, 8.5), class: "ksil-spark-track" }),
    svg("path", { d: isShare ? bar(rest[0], 8.5) : steps(rest), class: "ksil-spark-rest" }),
    svg("path", { d: isShare ? bar(own[0], 1.5) : steps(own), fill: color, opacity: 0.88 }),
  );
}

/** @param {Trait} trait */
function words({ subject, detail, clustered }) {
  const mark = html("span", { class: "ksil-aside", title: "Not clustered on" }, " ○");
  return [longName(subject), !clustered && mark, html("b", {}, ` ${detail}`)];
}

/** @param {Trait[]} traits @param {string} color @param {boolean} withheld */
export function traitList(traits, color, withheld) {
  const items = traits.map((trait) =>
    html("li", {}, picture(trait, color), html("span", {}, words(trait))),
  );
  if (!items.length) return box("hint", NO_TRAITS[Number(withheld)]);
  return html("ul", { class: "ksil-traits" }, items);
}

/** @param {Description} description @param {Frames} frames */
export function nearest({ neighbor, contrast }, frames) {
  const name = html("b", {}, swatch(frames.colors[neighbor]), titleOf(frames.names[neighbor]));
  return box(
    "nearest",
    "Nearest ",
    name,
    contrast ? [". Here ", ...words(contrast), " there"] : ".",
  );
}

/** A row's values in a line. @param {Example} example */
export function cellsOf({ cells }) {
  return cells.map(([name, value]) => `${name} ${value}`).join(" · ");
}

/** Size, mean and stability. @param {Frame} frame @param {Stability} stability @param {number} cluster */
export function figures({ sizes, totals, means, counting }, { values, note: title }, cluster) {
  const steady = values?.[cluster];
  const isTested = typeof steady === "number";
  const [rows, share] = [counted(sizes[cluster], "row"), percent(totals[cluster] / sum(totals))];
  const size =
    counting === "weighted"
      ? [`${share} weighted (${amount(totals[cluster])})`, rows]
      : [`${rows} (${share}${counting && `, ${counting}`})`];
  return [
    ...size.map((text) => html("span", {}, `${text} · `)),
    html(
      "span",
      { title: "Its mean silhouette" },
      `silhouette ${fixed(means[cluster], 2)}${isTested ? " · " : ""}`,
    ),
    isTested &&
      html("span", { title, "data-stability": steady }, explained(`stability ${fixed(steady, 2)}`)),
  ];
}
