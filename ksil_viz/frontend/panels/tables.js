// The tables of a diagnosis. Each takes the card and gives elements for its current result.
import { box, button, html, swatch } from "../lib/dom.js";
import { count, counted, fixed, measure, percent, shortNames } from "../lib/format.js";
import { frameAt, rowsWhere } from "../lib/frames.js";
import { range, sum } from "../lib/scale.js";
import { focusOf, toggleFocus } from "./focus.js";
import { MOST_ROWS, NAME_WIDTH, rowList, sortable, table, tint } from "./table.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card} from "../lib/card-types.js" */
/** @import {Diagnosis, Frames} from "../lib/types.js" */

/** @typedef {{card: Card, result: Diagnosis & {frames: Frames}, focus: number}} Context */

/** @param {Card} card @returns {Context} */
const contextOf = (card) => ({
  card,
  result: { ...card.state.result, ...card.state.diagnosis },
  focus: focusOf(card),
});

const MOST_CELLS = 40;
/** @type {WeakMap<Frames, string[]>} */
const shortened = new WeakMap();
/** @type {[key: string, title: string, write: (value: number) => string][]} */
const CLUSTER_COLUMNS = [
  ["size", "rows", count],
  ["mean", "mean", fixed],
  ["stability", "stability", (value) => fixed(value, 2)],
  ["median", "median", fixed],
  ["min", "lowest", fixed],
  ["negative_share", "negative", percent],
  ["micro_weight", "of micro", percent],
  ["macro_weight", "of macro", percent],
];

/** @param {Frames} frames @param {number} cluster */
function named(frames, cluster) {
  const labels = shortened.get(frames) ?? shortNames(frames.names, NAME_WIDTH);
  shortened.set(frames, labels);
  const attributes = { class: "ksil-named", title: frames.names[cluster] };
  return html("span", attributes, swatch(frames.colors[cluster]), labels[cluster]);
}

/** A cluster's line. A click on it, other than on a count, focuses the cluster and selects it. */
function clusterRow(
  /** @type {Context} */ { card, result, focus },
  /** @type {number} */ cluster,
  /** @type {HTMLElement[]} */ cells,
) {
  const attributes = {
    "data-key": `cluster ${cluster}`,
    "aria-pressed": String(cluster === focus),
  };
  const name = button(named(result.frames, cluster), () => {}, attributes);
  const onclick = (/** @type {{target: Element}} */ { target }) =>
    target.closest("td button") || toggleFocus(card, cluster);
  const faded = focus >= 0 && cluster !== focus && "ksil-faded";
  return html("tr", { class: faded, onclick }, html("th", { scope: "row" }, name), cells);
}

/** The clusters shown in a matrix: all, or the focused and weakest. @param {Context} context */
function listed({ result: { frames }, focus }) {
  const { means } = frameAt(frames, frames.best);
  const rank = (/** @type {number} */ c) => (c === focus ? -2 : means[c]);
  const kept = new Set(frames.order.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_CELLS));
  const cut = kept.size < frames.order.length ? ` Only the ${MOST_CELLS} weakest are shown.` : "";
  return { clusters: frames.order.filter((cluster) => kept.has(cluster)), cut };
}

/**
 * A count that selects its rows.
 * @param {Context} context @param {{cluster: number, neighbor?: number, value?: number}} group
 * @param {number[]} counts its own and its line's @param {((row: number) => boolean) | null} test
 *   null if the page does not know the rows @param {Child} [extra]
 */
function countCell({ card, result: { frames } }, group, [rows, total], test, extra) {
  if (!rows) return html("td", { class: "ksil-faded" }, "·");
  const [{ codes }, { colors }] = [frameAt(frames, frames.best), frames];
  const code = group.cluster < colors.length ? group.cluster : -1; // the last line may be noise
  const label = html("span", {}, count(rows), extra);
  const style = tint(colors[code] ?? card.shell.palette.noise, rows / total);
  if (!test) return html("td", { style }, label);
  const select = () =>
    card.select(
      rowsWhere(codes.length, (row) => codes[row] === code && test(row)),
      { query: { group } },
    );
  return html(
    "td",
    { style },
    button(label, select, { "data-key": Object.values(group).join(" ") }),
  );
}

/** @param {Card} card */
export function scoreTable(card) {
  const [context, stability] = [contextOf(card), card.state.stability.values];
  const { clusters, frames } = context.result;
  /** @type {Record<string, (number | null)[]>} */
  const values = { ...clusters, name: range(frames.names.length), ...(stability && { stability }) };
  const columns = CLUSTER_COLUMNS.filter(([key]) => key in values);
  const { heads, sorted } = sortable(card, "sort", [["name", "cluster"], ...columns]);
  const rows = sorted(frames.order, (cluster, key) => values[key]?.[cluster]).map((cluster) => {
    const cells = columns.map(([key, , write]) =>
      html("td", {}, write(values[key][cluster] ?? NaN)),
    );
    return clusterRow(context, cluster, cells);
  });
  return table(heads, rows, "Click a cluster to focus on it and select it, or a heading to sort.");
}

/** @param {Card} card */
export function neighborMatrix(card) {
  const context = contextOf(card);
  const { frames, leaning, crossing, neighbors } = context.result;
  const { clusters, cut } = listed(context);
  const rows = clusters.map((cluster) => {
    const cells = clusters.map((neighbor) => {
      const at = cluster * frames.names.length + neighbor;
      const closer = crossing[at] > 0 && html("b", {}, ` (${count(crossing[at])})`);
      return countCell(
        context,
        { cluster, neighbor },
        [leaning[at], frameAt(frames, frames.best).sizes[cluster]],
        (row) => neighbors[row] === neighbor,
        closer,
      );
    });
    return clusterRow(context, cluster, cells);
  });
  const caption = `Rows by their next-nearest cluster; in brackets, those closer to it than to their own. Click to select.${cut}`;
  return table(["leans toward →", ...clusters.map((c) => named(frames, c))], rows, caption);
}

/** @param {Card} card */
export function crossTable(card) {
  const context = contextOf(card);
  const { comparison, frames } = context.result;
  if (!comparison) return [];
  const { name, values, counts, codes, scores } = comparison;
  const totals = values.map((_, at) =>
    sum(range(counts.length / values.length).map((line) => counts[line * values.length + at])),
  );
  const shown = range(values.length)
    .sort((a, b) => totals[b] - totals[a])
    .slice(0, MOST_CELLS)
    .sort((a, b) => a - b);
  const { clusters, cut } = listed(context);
  const cellsOf = (/** @type {number} */ cluster) => {
    const line = counts.subarray(cluster * values.length, (cluster + 1) * values.length);
    return shown.map((value) =>
      countCell(
        context,
        { cluster, value },
        [line[value], sum(line)],
        codes && ((row) => codes[row] === value),
      ),
    );
  };
  const rows = clusters.map((cluster) => clusterRow(context, cluster, cellsOf(cluster)));
  if (comparison.has_noise) {
    const name = html("th", { scope: "row" }, swatch(card.shell.palette.noise), "noise");
    rows.push(html("tr", {}, name, cellsOf(frames.names.length)));
  }
  const agreement = Object.entries(scores).map(([key, score]) =>
    html("span", {}, `${key} `, html("b", {}, fixed(score))),
  );
  const rare =
    shown.length < values.length ? ` Only the ${MOST_CELLS} commonest values are shown.` : "";
  const heads = [`${name} →`, ...shown.map((value) => values[value])];
  return [
    box("agreement", agreement),
    ...table(
      heads,
      rows,
      `Over the ${count(sum(totals))} rows that have a value${comparison.has_noise ? ", with noise as one more group" : ""}.${codes ? " Click a count to select its rows." : ""}${cut}${rare}`,
    ),
  ];
}

/** The lowest silhouettes: of the selection, else of the focus, else of all. @param {Card} card */
export function rowTable(card) {
  const { result, focus } = contextOf(card);
  const { selected, selectedCount } = card.state;
  const { frames, a, b, neighbors } = result;
  const frame = frameAt(frames, frames.best);
  const among = (/** @type {number} */ row) =>
    selected ? selected[row] : focus < 0 || frame.codes[row] === focus;
  const worst = rowsWhere(a.length, (row) => frame.codes[row] >= 0 && among(row))
    .sort((one, other) => frame.values[one] - frame.values[other])
    .slice(0, MOST_ROWS);
  const cellsOf = (/** @type {number} */ row) => [
    named(frames, frame.codes[row]),
    named(frames, neighbors[row]),
    fixed(frame.silhouette(row)),
    measure(a[row], 3),
    measure(b[row], 3),
  ];
  const of = selected
    ? ` of the ${count(selectedCount)} selected`
    : focus >= 0
      ? ` of cluster ${frames.names[focus]}`
      : "";
  const caption = `The ${counted(worst.length, "lowest silhouette")}${of}. a is a row's mean distance to its own cluster, b to its neighbour.`;
  return rowList(card, worst, ["cluster", "neighbour", "silhouette", "a", "b"], cellsOf, caption);
}
