// How rows flow from the clusters of each k, or of each labeling, to those of the next.
import { fill, svg, watcher } from "../lib/dom.js";
import { count, counted, shortNames, textWidth } from "../lib/format.js";
import { clamp, linear, range, sum } from "../lib/scale.js";
import { surface, text } from "../lib/surface.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Flows} from "../lib/types.js" */

/** @typedef {Flows & {names?: string[][]}} NamedFlows two levels may name their nodes */

const [NODE, BOTTOM, LINE] = [8, 34, 12];

/**
 * Stack each level's clusters near where their rows come from, which keeps ribbons from crossing.
 * @param {Flows} flows @param {number} height
 */
function stack({ counts, colors, others }, height) {
  const total = sum(counts[0].flat());
  const scale = (0.8 * height) / total;
  /** @type {{size: number, top: number}[][]} */
  const levels = [];
  colors.forEach(({ length: k }, level) => {
    const length = k + others[level].length;
    const sources = (/** @type {number} */ c) => counts[level - 1].map((row) => row[c]);
    const nodes = range(length).map((c) => {
      if (level === 0) return { size: sum(counts[0][c]), top: c };
      const size = sum(sources(c));
      const pulls = levels[level - 1].map(
        (node, at) => (node.top + (node.size * scale) / 2) * sources(c)[at],
      );
      return { size, top: sum(pulls) / size };
    });
    let edge = 2;
    for (const node of [...nodes.slice(0, k).sort((a, b) => a.top - b.top), ...nodes.slice(k)]) {
      node.top = edge;
      edge += node.size * scale + (0.2 * height) / Math.max(length - 1, 1);
    }
    levels.push(nodes);
  });
  return { levels, scale };
}

/**
 * Name the nodes on the left of the first level or on the right of the second, a line apart.
 * @param {string[]} words @param {{size: number, top: number}[]} nodes @param {number} scale
 * @param {number} x @param {number} level @param {number} bottom
 */
function nodeLabels(words, nodes, scale, x, level, bottom) {
  let y = -4;
  const order = range(words.length).sort((a, b) => nodes[a].top - nodes[b].top);
  return order.map((at, rank) => {
    const middle = nodes[at].top + (nodes[at].size * scale) / 2 + 4;
    y = Math.min(Math.max(middle, y + LINE), bottom - LINE * (words.length - rank - 1));
    return text(words[at], x + (level ? NODE : -NODE), y, level ? "" : "end");
  });
}

/** @param {Card} card @param {(from: number, to: number) => void} [pick] on a click on a stream */
export function flowPanel(card, pick) {
  const drawing = svg("g");
  const area = surface(card, "flow", "How rows flow between clusterings", drawing);
  const isNew = watcher();

  /** @param {NamedFlows} flows */
  function draw(flows) {
    const { ticks, axis, chosen, counts, colors, others, names } = flows;
    const colorOf = (/** @type {number} */ level, /** @type {number} */ stream) =>
      colors[level][stream] ?? card.shell.palette.noise;
    const restOf = (/** @type {number} */ level, /** @type {number} */ stream) =>
      others[level][stream - colors[level].length];
    const nameOf = (/** @type {number} */ level, /** @type {number} */ stream) =>
      names?.[level][stream] ??
      `${restOf(level, stream) ?? "a cluster"} at ${axis && `${axis} = `}${ticks[level]}`;
    const bottom = area.height - BOTTOM;
    const { levels, scale } = stack(flows, bottom - 4);
    const short = names?.map((own) => shortNames(own, 0.22 * area.width)) ?? [[], []];
    const sides = short.map((own, level) =>
      own.map((name, at) => `${name} (${count(levels[level][at].size)})`),
    );
    const [left, right] = sides.map((own) => 8 + Math.max(0, ...own.map(textWidth)));
    const x = linear([0, ticks.length - 1], [left, area.width - right]);
    const ribbons = counts.flatMap((table, level) => {
      const [leaving, arriving] = [level, level + 1].map((at) => levels[at].map(({ top }) => top));
      const links = table.flatMap((row, from) => row.map((rows, to) => ({ from, to, rows })));
      const [x0, x1] = [x(level) + NODE / 2, x(level + 1) - NODE / 2];
      const middle = (x0 + x1) / 2;
      links.sort((a, b) => leaving[a.from] - leaving[b.from] || arriving[a.to] - arriving[b.to]);
      return links
        .filter(({ rows }) => rows > 0)
        .map(({ from, to, rows }) => {
          const [y0, y1, thick] = [leaving[from], arriving[to], rows * scale];
          leaving[from] += thick;
          arriving[to] += thick;
          const there = `M${x0},${y0}C${middle},${y0} ${middle},${y1} ${x1},${y1}v${thick}`;
          const d = `${there}C${middle},${y1 + thick} ${middle},${y0 + thick} ${x0},${y0 + thick}Z`;
          const title = `${counted(rows, "row")} from ${nameOf(level, from)} to ${nameOf(level + 1, to)}`;
          const data = { "data-from": ticks[level], "data-rows": rows };
          const fill = colorOf(level + 1, to);
          const look = `ksil-ribbon${colorOf(level, from) === fill ? " ksil-stayed" : ""}`;
          // A stream of a few rows needs an edge to be seen, and clicked.
          const picking = pick && { onclick: () => pick(from, to), stroke: thick < 3 && fill };
          const attributes = { d, fill, class: look, ...data, ...picking };
          return svg("path", attributes, svg("title", {}, title));
        });
    });
    const nodes = levels.flatMap((level, at) =>
      level.map(({ size, top }, cluster) => {
        const shape = {
          x: x(at) - NODE / 2,
          y: top,
          width: NODE,
          height: Math.max(size * scale, 1),
        };
        const outlined = at === chosen && "ksil-centroid";
        const title = svg("title", {}, `${counted(size, "row")} in ${nameOf(at, cluster)}`);
        return svg(
          "rect",
          {
            ...shape,
            rx: 1.5,
            fill: colorOf(at, cluster),
            class: outlined,
            "data-rest": restOf(at, cluster),
          },
          title,
        );
      }),
    );
    const room = x(1) - x(0);
    const every = axis ? Math.ceil((Math.max(...ticks.map(textWidth)) + 7) / room) : 1;
    const labels = (axis ? ticks : shortNames(ticks, room * (ticks.length > 2 ? 0.66 : 0.48))).map(
      (tick, at) => {
        const half = textWidth(tick) / 2;
        const place = clamp(x(at), half, area.width - half);
        const label = text(tick, place, bottom + 13, `middle ${at === chosen ? "name" : "tick"}`);
        return at % every ? null : label;
      },
    );
    const key = [
      axis,
      names ? "Click a stream to select its rows." : "height is rows",
      !names && others.flat().includes("noise") && "grey is noise",
    ];
    fill(
      drawing,
      ribbons,
      nodes,
      sides.flatMap((own, level) => nodeLabels(own, levels[level], scale, x(level), level, bottom)),
      labels,
      text(key.filter(Boolean).join(" · "), area.width / 2, bottom + 28, "title middle"),
    );
  }

  return {
    element: area.element,
    /** @param {NamedFlows | null} flows @param {string} otherwise */
    update(flows, otherwise) {
      if (!area.width || !isNew(JSON.stringify(flows), otherwise, area.width, area.height)) return;
      if (flows) draw(flows);
      else fill(drawing, text(otherwise, area.width / 2, area.height / 2, "tick middle"));
    },
  };
}
