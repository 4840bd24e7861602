// The words that explain themselves in every card. A test holds the concepts page to them.
import { html } from "./dom.js";

/** @type {Record<string, string>} */
export const TERMS = {
  silhouette:
    "A row's silhouette says how well it sits in its cluster. It is (b − a) divided by the larger " +
    "of the two, where a is the row's mean distance to the rest of its own cluster, and b is that " +
    "to the nearest other cluster. It is near 1 deep inside a cluster, near 0 on a border, and " +
    "negative when another cluster is nearer.",
  micro: "Micro is the mean silhouette over all rows, so a large cluster counts for more.",
  macro:
    "Macro takes the mean silhouette of each cluster first, and then the mean of those, so every " +
    "cluster counts the same.",
  composite: "The composite silhouette is a blend of micro and macro, for comparing values of k.",
  centroid: "A centroid is the centre of a cluster. Each row joins the nearest one.",
  "k-means":
    "k-means assigns each row to its nearest centroid, moves each centroid to the mean of its " +
    "rows, and repeats until nothing changes.",
  "k-sil":
    "K-Sil works like k-means, but in every iteration it gives rows with a low silhouette less " +
    "weight, so that they pull their centroid less.",
  sensitivity:
    "The sensitivity says how much less a row with a low silhouette weighs. At 0, all rows weigh " +
    "the same, as in k-means.",
  weighting:
    "The weighting turns silhouettes into weights within each cluster. Power goes by a " +
    "silhouette's value, and exponential only by its rank.",
  iteration: "An iteration is one pass of a run: the rows are assigned, and the centroids move.",
  objective:
    "The objective is the score by which a run's best iteration is picked. It is macro, micro or a " +
    "mix of the two, and higher is better.",
  guard:
    "The guard refuses any iteration that splits off a tiny cluster, or whose rows lie further " +
    "from their centres than those of k-means do. The first iterations of a run often do, so some " +
    "refusals are normal.",
  separate:
    "Two clusters are separate if a gap, which is a stretch with few rows, lies between them.",
  distinct: "Two clusters are distinct if no gap lies between them, yet they hardly overlap.",
  overlapping:
    "Two clusters are overlapping if they are neither separate nor distinct, and so may be " +
    "slices of one cloud.",
  stability:
    "A cluster's stability says how much of it comes back when the model is fitted again to " +
    "another sample of the rows. It runs from 0 to 1.",
};
const ANY = new RegExp(`\\b((?:${Object.keys(TERMS).join("|")})s?)\\b`, "i");

/** The term that a word is, if any. @param {string} word */
function termOf(word) {
  const lower = word.toLowerCase();
  return [lower, lower.slice(0, -1)].find((each) => Object.hasOwn(TERMS, each));
}

/** Attributes by which an element explains the first term in our own label. @param {string} label */
export function defining(label) {
  const term = termOf(label.match(ANY)?.[0] ?? "");
  return term ? { "data-term": term, "aria-description": TERMS[term], title: "" } : {};
}

/**
 * One of our own texts, in which each term explains itself where it first comes.
 * @param {string} text
 * @returns {(HTMLElement | string)[]}
 */
export function explained(text) {
  const pieces = text.split(ANY);
  const terms = pieces.map((piece, at) => at % 2 === 1 && termOf(piece));
  return pieces.map((piece, at) =>
    terms[at] && terms.indexOf(terms[at]) === at
      ? html("span", { class: "ksil-defined", tabindex: 0, ...defining(piece) }, piece)
      : piece,
  );
}
