// How clusters split from each k to the next.
import { fill, svg, watcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { linear, range, sum } from "../lib/scale.js";
import { surface, text } from "../lib/surface.js";
/** @import {Card, Flows} from "../lib/types.js" */

const [NODE, BOTTOM] = [8, 34];

/**
 * Stack each k's clusters near where their rows come from, which keeps ribbons from crossing.
 * @param {Flows} flows @param {number} height
 */
function stack({ counts, colors }, height) {
  const total = sum(counts[0].flat());
  const scale = (0.8 * height) / total;
  /** @type {{size: number, top: number}[][]} */
  const levels = [];
  colors.forEach(({ length }, level) => {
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
    for (const node of nodes.toSorted((a, b) => a.top - b.top)) {
      node.top = edge;
      edge += node.size * scale + (0.2 * height) / Math.max(length - 1, 1);
    }
    levels.push(nodes);
  });
  return { levels, scale };
}

/** @param {Card} card */
export function flowPanel(card) {
  const drawing = svg("g");
  const area = surface(card, "flow", "How clusters split from each k to the next", drawing);
  const isNew = watcher();

  /** @param {Flows} flows @param {number} chosen */
  function draw(flows, chosen) {
    const { ks, counts, colors } = flows;
    const bottom = area.height - BOTTOM;
    const { levels, scale } = stack(flows, bottom - 4);
    const x = linear([0, ks.length - 1], [8, area.width - 8]);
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
          const title = `${counted(rows, "row")} from cluster ${from} at k = ${ks[level]} to ${to}`;
          const data = { "data-from": ks[level], "data-rows": rows };
          const attributes = { d, fill: colors[level + 1][to], class: "ksil-ribbon", ...data };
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
        const outlined = ks[at] === chosen && "ksil-centroid";
        const title = svg(
          "title",
          {},
          `Cluster ${cluster} at k = ${ks[at]}: ${counted(size, "row")}`,
        );
        return svg(
          "rect",
          { ...shape, rx: 1.5, fill: colors[at][cluster], class: outlined },
          title,
        );
      }),
    );
    const every = Math.ceil(20 / (x(1) - x(0)));
    const labels = ks.map((k, at) =>
      at % every
        ? null
        : text(String(k), x(at), bottom + 13, `middle ${k === chosen ? "name" : "tick"}`),
    );
    fill(
      drawing,
      ribbons,
      nodes,
      labels,
      text("k · height is rows", area.width / 2, bottom + 28, "title middle"),
    );
  }

  return {
    element: area.element,
    /** @param {Flows | null} flows @param {number} chosen @param {string} otherwise */
    update(flows, chosen, otherwise) {
      if (!area.width || !isNew(JSON.stringify(flows), chosen, otherwise, area.width, area.height))
        return;
      if (flows) draw(flows, chosen);
      else fill(drawing, text(otherwise, area.width / 2, area.height / 2, "tick middle"));
    },
  };
}
