// How rows flow from the clusters of each k, or of each labeling, to those of the next.
import { fill, svg, watcher } from "../lib/dom.js";
import { counted, shortNames, textWidth } from "../lib/format.js";
import { clamp, linear, range, sum } from "../lib/scale.js";
import { surface, text } from "../lib/surface.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Flows} from "../lib/types.js" */

const [NODE, BOTTOM] = [8, 34];

/**
 * Stack each level's clusters near where their rows come from, which keeps ribbons from crossing.
 * @param {Flows} flows @param {number} height
 */
function stack({ counts, colors, rests }, height) {
  const total = sum(counts[0].flat());
  const scale = (0.8 * height) / total;
  /** @type {{size: number, top: number}[][]} */
  const levels = [];
  colors.forEach(({ length: k }, level) => {
    const length = k + rests[level].length;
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

/** @param {Card} card */
export function flowPanel(card) {
  const drawing = svg("g");
  const area = surface(card, "flow", "How rows flow between clusterings", drawing);
  const isNew = watcher();

  /** @param {Flows} flows */
  function draw(flows) {
    const { ticks, axis, chosen, counts, colors, rests } = flows;
    const colorOf = (/** @type {number} */ level, /** @type {number} */ stream) =>
      colors[level][stream] ?? card.shell.palette.noise;
    const restOf = (/** @type {number} */ level, /** @type {number} */ stream) =>
      rests[level][stream - colors[level].length];
    const nameOf = (/** @type {number} */ level, /** @type {number} */ stream) =>
      `${restOf(level, stream) ?? "a cluster"} at ${axis && `${axis} = `}${ticks[level]}`;
    const bottom = area.height - BOTTOM;
    const { levels, scale } = stack(flows, bottom - 4);
    const x = linear([0, ticks.length - 1], [8, area.width - 8]);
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
          const attributes = { d, fill: colorOf(level + 1, to), class: "ksil-ribbon", ...data };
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
    const key = [axis, "height is rows", rests.flat().includes("noise") && "grey is noise"];
    fill(
      drawing,
      ribbons,
      nodes,
      labels,
      text(key.filter(Boolean).join(" · "), area.width / 2, bottom + 28, "title middle"),
    );
  }

  return {
    element: area.element,
    /** @param {Flows | null} flows @param {string} otherwise */
    update(flows, otherwise) {
      if (!area.width || !isNew(JSON.stringify(flows), otherwise, area.width, area.height)) return;
      if (flows) draw(flows);
      else fill(drawing, text(otherwise, area.width / 2, area.height / 2, "tick middle"));
    },
  };
}
