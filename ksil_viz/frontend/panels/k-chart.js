// Curves over k, or over another parameter, each with its best. A click or the arrow keys choose.
import { assign, fill, svg, watcher } from "../lib/dom.js";
import { clipped, measure, textWidth } from "../lib/format.js";
import { clamp, extent, linear, pathThrough } from "../lib/scale.js";
import {
  bottomAxis,
  leftAxis,
  leftMargin,
  leftTicks,
  line,
  surface,
  text,
} from "../lib/surface.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Curve} from "../lib/types.js" */

/**
 * @typedef {object} View
 * @property {number[]} ks
 * @property {string} [axis] the parameter, if it is not k
 * @property {string[]} [ticks] its value at each of `ks`, which are then mere places
 * @property {Curve[]} curves the main one first
 * @property {string} title what the values are
 * @property {string[]} [notes] the first follows the title of the k axis, and others go below it
 * @property {number} [chosen]
 * @property {number | null} [recommended] then a curve's best is only its pick
 * @property {number[]} [levels] the k at which the groups are separate or distinct
 * @property {number | null} [truth]
 * @property {boolean} [stale] the curves are about to be replaced
 */

const STYLED = ["micro", "macro", "baseline", "noise"];
/** @param {string} name */
function styleOf(name) {
  if (name.startsWith("stable from")) return "ksil-baseline";
  if (name === "least stability") return "ksil-micro";
  return `ksil-${STYLED.includes(name) ? name : "objective"}`;
}

/**
 * @param {Card} card
 * @param {object} [options]
 * @param {(k: number) => void} [options.pick]
 * @param {(k: number) => unknown} [options.saved] whether an exported page has that result
 * @param {boolean} [options.compact]
 * @param {boolean} [options.holds] old curves stay, dimmed, until new ones have a point
 */
export function kChart(card, { pick, saved, compact = false, holds = false } = {}) {
  const drawing = svg("g");
  const label = `Scores along a sweep.${pick ? " Click, or use the arrow keys, to choose." : ""}`;
  const area = surface(card, "k-chart", label, drawing);
  const isNew = watcher();
  let view = /** @type {View} */ ({});
  const canPick = (/** @type {number} */ k) =>
    pick && (card.live || (saved ? saved(k) : card.shell.grid?.n_clusters?.includes(k)));
  const tickOf = (/** @type {number} */ k) => view.ticks?.[view.ks.indexOf(k)] ?? String(k);
  const nameOf = (/** @type {number} */ k) => `${view.axis ?? "k"} = ${tickOf(k)}`;

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const ks = view.ks.filter(canPick);
    const at = ks.indexOf(view.ticks ? view.chosen : card.get("n_clusters"));
    if (ks.length) pick?.(ks[clamp(at + step, 0, ks.length - 1)]);
  }
  if (pick) assign(area.element, { tabindex: 0, onkeydown });

  /** The key, wrapped over as many lines as it needs. */
  function legend() {
    let [x, y] = [0, 9];
    const entries = view.curves.map(({ name, best }) => {
      const pick = "recommended" in view ? ` picks ${best}` : best && `: best ${nameOf(best)}`;
      const words = `${name === "baseline" ? "no structure" : name}${best && !view.stale ? pick : ""}`;
      if (x > 0 && x + 20 + textWidth(words) > area.width) [x, y] = [0, y + 15];
      const key = svg("path", { d: `M${x},${y - 3.5}h15`, class: "ksil-curve" });
      const entry = svg("g", { class: styleOf(name) }, key, text(words, x + 19, y, "plain"));
      x += 30 + textWidth(words);
      return entry;
    });
    if (compact && view.recommended) {
      const words = text(`recommended: ${view.recommended}`, x, y, "plain");
      entries.push(svg("g", { class: "ksil-advice ksil-first" }, words));
    }
    return { entries, height: y + 9 };
  }

  function draw() {
    const { ks, curves, title, notes = [], chosen, truth, stale } = view;
    const key = legend();
    const { recommended, levels = [] } = view;
    if ("recommended" in view && !compact) key.height += 12; // room for the marks
    const up = [area.height - (compact ? 16 : 34 + 14 * notes.slice(1).length), key.height];
    const reach = curves.flatMap(({ values, low, high }) => [
      ...values,
      ...(low ?? []),
      ...(high ?? []),
    ]);
    const y = linear(extent(reach, compact ? 0.14 : 0.08, 0.01), up);
    const marks = leftTicks(y.domain, (up[0] - up[1]) * (compact ? 3 : 1));
    const across = [leftMargin(marks, !compact), area.width - 2];
    const x = linear([ks[0] - 0.5, ks[ks.length - 1] + 0.5], across);
    const every = Math.ceil(
      Math.max(22, ...ks.map((k) => textWidth(tickOf(k)) + 7)) / (x(1) - x(0)),
    );
    const labelled = ks.filter((k) => (k - ks[0]) % every === 0);
    const columns = ks.map((k, at) => {
      const scores = curves.map(({ name, values }) => `${name} ${measure(values[at] ?? NaN, 3)}`);
      const attributes = {
        ...{ x: x(k - 0.5), y: up[1], width: x(1) - x(0), height: up[0] - up[1] + 16, rx: 4 },
        class: `ksil-column${k === chosen ? " ksil-chosen" : ""}${canPick(k) ? " ksil-pickable" : ""}`,
        "data-k": k,
        onclick: () => canPick(k) && pick?.(k),
      };
      return svg(
        "rect",
        attributes,
        !stale && svg("title", {}, `${nameOf(k)}: ${scores.join(", ")}`),
      );
    });
    const points = (/** @type {(number | null)[]} */ values) =>
      values.map((value, at) => (value === null ? null : [x(ks[at]), y(value)]));
    const series = curves.toReversed().map(({ name, values, best, low, high }) => {
      const band = [...points(high ?? []), ...points(low ?? []).reverse()].filter((point) => point);
      const peak = best ? points(values)[ks.indexOf(best)] : null;
      const dotted = name === curves[0].name || ks.length === 1;
      return svg(
        "g",
        { class: styleOf(name), "data-curve": name, opacity: stale ? 0.3 : 1 },
        low && svg("path", { d: pathThrough(band), class: "ksil-error-band" }),
        svg("path", { d: pathThrough(points(values)), class: "ksil-curve" }),
        dotted && points(values).map((p) => p && svg("circle", { cx: p[0], cy: p[1], r: 2.3 })),
        peak && svg("circle", { cx: peak[0], cy: peak[1], r: 5.5, class: "ksil-best" }),
      );
    });
    const marked = ks.filter((k) => k === recommended || levels.includes(k));
    const advice = marked.map((k) => {
      const words = k === recommended ? "recommended" : "separate";
      const half = textWidth(words) / 2 + 2;
      const placeOf = (/** @type {number} */ at) => clamp(x(at), half, area.width - half);
      const isCrowded = marked.some(
        (other) => other > k && placeOf(other) - placeOf(k) < 2.4 * half,
      );
      return svg(
        "g",
        { class: `ksil-advice${k === recommended ? " ksil-first" : ""}`, "data-advice": k },
        svg("path", { d: `M${x(k)},${up[1]}V${up[0]}` }),
        !compact && !isCrowded && text(words, placeOf(k), up[1] - 4, "middle"),
      );
    });
    const known = truth && truth > x.domain[0] && truth < x.domain[1] ? x(truth) : null;
    fill(
      drawing,
      bottomAxis(
        x,
        [up[0], up[0]],
        compact ? "" : [view.axis ?? "k", notes[0]].filter(Boolean).join(" · "),
        [],
      ),
      labelled.map((k) => text(tickOf(k), x(k), up[0] + 13, "tick middle")),
      notes
        .slice(1)
        .map((note, at) =>
          text(
            clipped(note, across[1] - across[0] + 16),
            x((ks[0] + ks[ks.length - 1]) / 2),
            up[0] + 42 + 14 * at,
            "title middle",
          ),
        ),
      compact && text("k", across[0] - 5, up[0] + 13, "title end"),
      leftAxis(y, across, compact ? "" : title, reach.some((value) => value !== null) ? marks : []),
      line([across[0], up[0]], [across[1], up[0]], "zero"),
      known !== null && [
        line([known, up[0]], [known, up[1]], "truth"),
        text("true k", known + 4, up[0] - 5, "tick halo"),
      ],
      advice,
      series,
      key.entries,
      columns,
    );
  }

  return {
    element: area.element,
    /** @param {View} next */
    update(next) {
      const empty = !next.curves.some(({ values }) => values.some((value) => value !== null));
      const held = holds && empty && view.curves && String(view.ks) === String(next.ks);
      view = held ? { ...view, chosen: next.chosen, stale: true } : next;
      if (area.width && isNew(JSON.stringify(view), area.width, area.height)) draw();
    },
  };
}
