// The inspector's tables. Each takes the card and gives elements for its current result.
import { box, button, html, swatch } from "../lib/dom.js";
import { cell, count, counted, fixed, measure, percent } from "../lib/format.js";
import { frameAt, rowsWhere } from "../lib/frames.js";
import { clamp, range, sum } from "../lib/scale.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card, Diagnosis, Frames} from "../lib/types.js" */

/**
 * @typedef {object} Context
 * @property {Card} card
 * @property {Diagnosis} result
 * @property {number} focus the cluster in focus, or -1
 * @property {(cluster: number) => void} toggleFocus
 * @property {{by: string, sign: number}} sort
 * @property {(by: string) => void} sortBy
 */

const [MOST_CELLS, MOST_ROWS] = [40, 50];
/** @type {[key: string, title: string, write: (value: number) => string][]} */
const CLUSTER_COLUMNS = [
  ["size", "rows", count],
  ["mean", "mean", fixed],
  ["median", "median", fixed],
  ["min", "lowest", fixed],
  ["negative_share", "negative", percent],
  ["micro_weight", "of micro", percent],
  ["macro_weight", "of macro", percent],
];

/** @param {Frames} frames @param {number} cluster */
function named(frames, cluster) {
  const name = frames.names[cluster];
  return html("span", { class: "ksil-named", title: name }, swatch(frames.colors[cluster]), name);
}

/** @param {Child[]} heads @param {HTMLElement[]} rows @param {string} caption */
function table(heads, rows, caption) {
  const head = html(
    "tr",
    {},
    heads.map((each) => html("th", { scope: "col" }, each)),
  );
  const whole = html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
  return [box("scroll", whole), box("hint", caption)];
}

/** A cluster's line. A click on it, other than on a count, focuses the cluster and selects it. */
function clusterRow(
  /** @type {Context} */ { result, focus, toggleFocus },
  /** @type {number} */ cluster,
  /** @type {HTMLElement[]} */ cells,
) {
  const attributes = {
    "data-key": `cluster ${cluster}`,
    "aria-pressed": String(cluster === focus),
  };
  const name = button(named(result.frames, cluster), () => {}, attributes);
  const onclick = (/** @type {{target: Element}} */ { target }) =>
    target.closest("td button") || toggleFocus(cluster);
  const faded = focus >= 0 && cluster !== focus && "ksil-faded";
  return html("tr", { class: faded, onclick }, html("th", { scope: "row" }, name), cells);
}

/** @param {string} color @param {number} strength from 0 to 1 */
function tint(color, strength) {
  return `background:color-mix(in srgb,${color} ${Math.round(clamp(strength, 0, 1) * 60)}%,transparent)`;
}

/** The clusters shown in a matrix: all, or the focused and weakest. @param {Context} context */
function listed({ result: { frames }, focus }) {
  const rank = (/** @type {number} */ c) => (c === focus ? -2 : frames.means[c]);
  const kept = new Set(frames.order.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_CELLS));
  const cut = kept.size < frames.order.length ? ` Only the ${MOST_CELLS} weakest are shown.` : "";
  return { clusters: frames.order.filter((cluster) => kept.has(cluster)), cut };
}

/**
 * A count that selects its rows.
 * @param {Context} context @param {{cluster: number, neighbor?: number, value?: number}} group
 * @param {number} rows @param {(row: number) => boolean} test @param {Child} [extra]
 */
function countCell({ card, result: { frames } }, group, rows, test, extra) {
  if (!rows) return html("td", { class: "ksil-faded" }, "·");
  const { codes } = frames;
  const select = () =>
    card.select(
      rowsWhere(codes.length, (row) => codes[row] === group.cluster && test(row)),
      { query: { group } },
    );
  const label = html("span", {}, count(rows), extra);
  const style = tint(frames.colors[group.cluster], rows / frames.sizes[group.cluster]);
  return html(
    "td",
    { style },
    button(label, select, { "data-key": Object.values(group).join(" ") }),
  );
}

/** @param {Context} context */
export function clusterTable(context) {
  const { result, sort, sortBy } = context;
  const values = result.clusters[sort.by] ?? range(result.frames.names.length);
  const order = result.frames.order.toSorted((a, b) => sort.sign * (values[a] - values[b]));
  const heads = [["name", "cluster"], ...CLUSTER_COLUMNS].map(([key, title]) => {
    const arrow = sort.by === key ? (sort.sign > 0 ? " ↑" : " ↓") : "";
    return button(title + arrow, () => sortBy(key), { "data-key": key });
  });
  const rows = order.map((cluster) => {
    const cells = CLUSTER_COLUMNS.map(([key, , write]) =>
      html("td", {}, write(result.clusters[key][cluster])),
    );
    return clusterRow(context, cluster, cells);
  });
  return table(heads, rows, "Click a cluster to focus on it and select it, or a heading to sort.");
}

/** @param {Context} context */
export function neighborMatrix(context) {
  const { frames, leaning, crossing, neighbors } = context.result;
  const { clusters, cut } = listed(context);
  const rows = clusters.map((cluster) => {
    const cells = clusters.map((neighbor) => {
      const at = cluster * frames.names.length + neighbor;
      const closer = crossing[at] > 0 && html("b", {}, ` (${count(crossing[at])})`);
      return countCell(
        context,
        { cluster, neighbor },
        leaning[at],
        (row) => neighbors[row] === neighbor,
        closer,
      );
    });
    return clusterRow(context, cluster, cells);
  });
  const caption = `Rows by their next-nearest cluster; in brackets, those closer to it than to their own. Click to select.${cut}`;
  return table(["leans toward →", ...clusters.map((c) => named(frames, c))], rows, caption);
}

/** @param {Context} context */
export function profileTable(context) {
  const { frames, profiles } = context.result;
  if (!profiles) return [box("hint", "A matrix of distances has no features to profile.")];
  const [low, , high] = context.card.shell.palette.diverging;
  const rows = frames.order.map((cluster) => {
    const cells = profiles.deviations[cluster].map((z, at) => {
      const title = `${fixed(Math.abs(z), 1)} standard deviations ${z < 0 ? "below" : "above"} the overall mean`;
      const style = tint(z < 0 ? low : high, Math.abs(z) / 2);
      return html("td", { style, title }, measure(profiles.means[cluster][at], 3));
    });
    return clusterRow(context, cluster, cells);
  });
  const overall = html(
    "tr",
    {},
    html("th", {}, "all rows"),
    profiles.overall.map((mean) => html("td", {}, measure(mean, 3))),
  );
  const cut =
    profiles.total > profiles.features.length
      ? ` ${profiles.features.length} of ${count(profiles.total)} features.`
      : "";
  const caption = `Means in original units, most telling first: blue is above the overall mean, orange below.${cut}`;
  return table(["cluster", ...profiles.features], [...rows, overall], caption);
}

/** @param {Context} context */
export function crossTable(context) {
  const { comparison, frames } = context.result;
  if (!comparison) return [];
  const { name, values, counts, codes, scores } = comparison;
  const totals = values.map((_, at) =>
    sum(frames.order.map((c) => counts[c * values.length + at])),
  );
  const shown = range(values.length)
    .sort((a, b) => totals[b] - totals[a])
    .slice(0, MOST_CELLS)
    .sort((a, b) => a - b);
  const { clusters, cut } = listed(context);
  const rows = clusters.map((cluster) => {
    const cells = shown.map((value) =>
      countCell(
        context,
        { cluster, value },
        counts[cluster * values.length + value],
        (row) => codes[row] === value,
      ),
    );
    return clusterRow(context, cluster, cells);
  });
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
      `Over the ${count(sum(totals))} rows that have both a cluster and a value, so without noise. Click a count to select its rows.${cut}${rare}`,
    ),
  ];
}

/** The lowest silhouettes: of the selection, else of the focus, else of all. @param {Context} context */
export function rowTable({ card, result, focus }) {
  const { scene, marked, markedCount } = card.state;
  const { frames, a, b, neighbors } = result;
  const frame = frameAt(frames, 0);
  const among = (/** @type {number} */ row) =>
    marked ? marked[row] : focus < 0 || frame.codes[row] === focus;
  const worst = rowsWhere(a.length, (row) => frame.codes[row] >= 0 && among(row))
    .sort((one, other) => frame.values[one] - frame.values[other])
    .slice(0, MOST_ROWS);
  const rows = worst.map((row) => {
    const values = [
      named(frames, frame.codes[row]),
      named(frames, neighbors[row]),
      fixed(frame.silhouette(row)),
      measure(a[row], 3),
      measure(b[row], 3),
      ...scene.columns.map((column) => cell(column, row)),
    ];
    const pick = button(cell(scene.index, row), () => card.select([row]), { "data-key": row });
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, pick),
      values.map((value) => html("td", {}, value)),
    );
  });
  const heads = [
    scene.index.name,
    "cluster",
    "neighbour",
    "silhouette",
    "a",
    "b",
    ...scene.columns.map(({ name }) => name),
  ];
  const of = marked
    ? ` of the ${count(markedCount)} selected`
    : focus >= 0
      ? ` of cluster ${frames.names[focus]}`
      : "";
  const caption = `The ${counted(worst.length, "lowest silhouette")}${of}. a is a row's mean distance to its own cluster, b to its neighbour.`;
  return table(heads, rows, caption);
}
