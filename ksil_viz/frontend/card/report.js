// A report: the clusters first, for a reader who has nothing else, and then how they were found.
import { box, html, swatch } from "../lib/dom.js";
import { amount, count, fixed, percent } from "../lib/format.js";
import { range } from "../lib/scale.js";
import { NO_TRAITS, titleOf } from "../panels/description.js";
import { itemOf, keyOf, profileTable } from "../panels/profile.js";
import { longName } from "../panels/table.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Model} from "../lib/card-types.js" */
/** @import {Description, ProfileLine, Report, Segment, Trait} from "../lib/types.js" */

const CLUSTERS_ACROSS = 6; // more would not fit on paper
const [MOST_DEFINING, MOST_OTHERS] = [4, 2];
const [MINOR, SLIGHT] = [0.6, 0.25]; // strengths: as a share of the first trait's, and outright

/** @param {Child[]} heads @param {Child[][]} lines */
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

/** @param {Trait} trait @param {ProfileLine[]} lines */
function clause({ subject: whole, detail, is_median: isMedian }, lines) {
  // An answer that repeats its battery's stem, as "Agree" does "Do you agree?", makes that needless.
  const line = lines.find(({ column }) => `${column}:` === whole);
  const words = line?.stem?.toLowerCase().match(/\p{L}{5,}/gu) ?? [];
  const isNeedless = words.some(
    (word) => word !== "against" && detail.toLowerCase().includes(word),
  );
  const subject = line && isNeedless ? `${itemOf(line)}:` : whole;
  const [own, rest] = detail.split(/(?=, against [^ ]+(?: \w+)?$)/);
  const name = longName(isMedian ? subject.replace(/[^?:.]$/, "$&:") : subject);
  return [name, html("b", {}, ` ${isMedian ? "median " : ""}${own}`), rest];
}

/** What a cluster was found by, and then what else goes with it. @param {Description} description */
function sentence({ traits, withheld }, /** @type {ProfileLine[]} */ lines) {
  if (!traits.length) return NO_TRAITS[Number(withheld)];
  const defining = traits.filter((each) => each.clustered);
  const others = traits.filter((each, at) => !each.clustered && (!at || each.strength >= SLIGHT));
  const told = [
    ...defining
      .filter((each) => each.strength >= MINOR * defining[0].strength)
      .slice(0, MOST_DEFINING),
    ...others.slice(0, defining.length ? MOST_OTHERS : MOST_DEFINING),
  ];
  return told.map((trait, at) =>
    html(
      "span",
      {},
      clause(trait, lines),
      at === 0 && " in the rest",
      at < told.length - 1 ? "; " : ".",
    ),
  );
}

/** @param {Segment} segment */
function section(
  { name, color, size, share, total, description, is_unstable: isUnstable },
  /** @type {ProfileLine[]} */ lines,
) {
  return html(
    "section",
    { class: "ksil-section", style: `--ksil-own:${color};--ksil-share:${100 * share}%` },
    box(
      "size",
      html("b", {}, percent(share)),
      box("share"),
      box("hint", `n = ${count(size)}`),
      total !== null && box("hint", `weighted ${amount(total)}`),
      isUnstable && box("hint", html("b", {}, "unstable")),
    ),
    html("h3", {}, titleOf(name)),
    html("p", {}, sentence(description, lines)),
  );
}

/** @param {Required<Report>} report */
function profileChapter({ segments, profile, diverging }) {
  if (!profile.lines.length || !segments.length) return [];
  const tables = Math.ceil(segments.length / CLUSTERS_ACROSS);
  const each = Math.ceil(segments.length / tables);
  return [
    html("h2", {}, "Profile"),
    box("hint", keyOf(profile)),
    ...range(tables).map((at) =>
      box(
        "sheet profile",
        profileTable(profile, segments.slice(at * each, (at + 1) * each), diverging, ""),
      ),
    ),
  ];
}

/** Only for the columns that the author chose to quote. @param {Segment} segment */
function typicalRows({ name, description }) {
  const { typical } = /** @type {Description} */ (description);
  if (!typical[0]?.cells.length) return null;
  return table(
    [`Typical rows of ${titleOf(name)}`, ...typical.map((each) => each.name)],
    typical[0].cells.map(([column], at) => [column, ...typical.map(({ cells }) => cells[at][1])]),
  );
}

/** @param {Required<Report>} report */
function appendix({ segments, method, cautions }) {
  const isTested = segments.some(({ stability }) => stability !== null);
  const named = (/** @type {number[]} */ codes) =>
    segments.filter(({ code }) => codes.includes(code)).map(({ name }) => titleOf(name));
  const overlap = segments.some(({ overlaps }) => overlaps.length);
  const key = [
    "The silhouette says how far a cluster lies from the others: near 1 is far, and near 0 means that it touches another.",
    isTested &&
      "Stability is how much of a cluster comes back when the method is run again on other samples; from 75% it is stable.",
    overlap &&
      "Clusters that overlap shade into each other, so the line between them is a choice, and not a natural border.",
  ];
  const lines = segments.map(({ name, color, silhouette, stability, overlaps }) => [
    html("b", {}, swatch(color), titleOf(name)),
    fixed(silhouette, 2),
    ...(isTested ? [stability === null ? "–" : percent(stability)] : []),
    ...(overlap ? [named(overlaps).join("; ") || "–"] : []),
  ]);
  return html(
    "section",
    { class: "ksil-appendix" },
    html("h2", {}, "Appendix: how the clusters were found"),
    html("p", {}, method.join(" ")),
    table(
      ["", "Silhouette", isTested && "Stability", overlap && "Overlaps with"].filter(
        (e) => e !== false,
      ),
      lines,
    ),
    box("hint", key.filter(Boolean).join(" ")),
    cautions.map((text) => html("p", {}, text)),
    segments.map(typicalRows),
  );
}

/** The head of any exported page, and the rest if it is a report. @param {Report} report */
export function reportOf(report) {
  const { title, notes, segments = [], method = [] } = report;
  const whole = /** @type {Required<Report>} */ (report);
  const hasMedians = segments.some(({ description }) =>
    description.traits.some((/** @type {Trait} */ each) => each.is_median),
  );
  return html(
    "article",
    { class: method.length ? "ksil-report" : "ksil-report ksil-head-only" },
    html("h1", {}, title),
    notes && html("p", { class: "ksil-foreword" }, notes),
    method.length > 0 && [
      ...segments.map((each) => section(each, whole.profile.lines)),
      segments.some((each) => each.is_unstable) &&
        html(
          "p",
          {},
          "Unstable clusters come out differently on other samples, so they are only one way to divide the rows.",
        ),
      segments.some(({ total }) => total !== null) &&
        box(
          "hint",
          "n is how many took part. Percentages are weighted, so that each counts for as many as they stand for.",
        ),
      hasMedians &&
        whole.profile.statistic === "mean" &&
        box(
          "hint",
          "These figures are medians, or middle values. The table below has means, which a few large values can lift.",
        ),
      ...profileChapter(whole),
      appendix(whole),
    ],
  );
}

/** A page that is only a report, in the place of `widget.js`. */
export function widget() {
  return (/** @type {Model} */ model) => ({
    close() {},
    mount(/** @type {HTMLElement} */ host) {
      const done = { class: "ksil-widget ksil-alone", "data-drawn": 1, "aria-busy": "false" };
      host.append(html("div", done, reportOf(model.get("_shell").report)));
    },
  });
}
