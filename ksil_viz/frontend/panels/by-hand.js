// The lesson's first two steps: one silhouette line by line, and then all eight as bars.
import { mean, scoredPoints, written } from "../lib/blackboard.js";
import { box, button, fill, html, svg, swatch, watcher } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { linear, range } from "../lib/scale.js";
import { meanDigits, termDigits } from "../lib/sums.js";
import { bottomAxis, line, surface, text } from "../lib/surface.js";
import { sums } from "./arithmetic.js";
import { board } from "./board.js";
import { panel } from "./panel.js";
/** @import {Scored} from "../lib/blackboard.js" */
/** @import {Card} from "../lib/card-types.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Course} from "../lib/types.js" */

const [BAR, BAR_GAP] = [20, 6];

/** @param {Course} course @param {string} label @param {Scored} point */
function workingLines({ names, colors }, label, point) {
  const { decimals, terms, means } = written(point);
  const [a, b] = [point.own, point.neighbor].map((cluster) => fixed(means[cluster], decimals));
  const meanOf = (/** @type {number} */ cluster) => {
    const added = terms[cluster].map((each) => fixed(each, decimals)).join(" + ");
    const total = `(${added}) / ${terms[cluster].length} = ${fixed(means[cluster], decimals)}`;
    return box("calculation", swatch(colors[cluster]), `to ${names[cluster]}: ${total}`);
  };
  const step = (/** @type {string} */ words, /** @type {Child[]} */ ...lines) =>
    html("li", {}, words, lines);
  const result = (/** @type {string} */ words) => box("calculation", html("b", {}, words));
  const larger = means[point.own] > means[point.neighbor] ? a : b;
  const formula = Number(larger) ? `(${b} − ${a}) / ${larger} = ` : "";
  return [
    step(
      `Take ${label}'s mean distance to the rest of its own cluster.`,
      meanOf(point.own),
      result(`a = ${a}`),
    ),
    step(
      "Do the same for each other cluster, and keep the nearest.",
      ...range(names.length).map((cluster) => cluster !== point.own && meanOf(cluster)),
      result(`b = ${b}`),
    ),
    step(
      "Divide b − a by the larger of a and b.",
      result(`silhouette = ${formula}${fixed(point.value, 2)}`),
    ),
  ];
}

/** How each cluster's bars give its mean. @param {Course} course @param {number[][]} values */
function meanLines({ names, colors }, values) {
  const decimals = meanDigits(
    values.map(mean),
    values.map(({ length }) => length),
  );
  const digits = termDigits(values, decimals);
  return values.map((own, cluster) => {
    const added = own.map((each) => fixed(each, digits)).join(" + ");
    const total = `(${added}) / ${own.length} = ${fixed(mean(own), decimals)}`;
    return box("calculation", swatch(colors[cluster]), `mean of ${names[cluster]}: ${total}`);
  });
}

/** Bars for some points and, if given, their clusters' means and the two averages. */
function barChart(/** @type {Card} */ card) {
  const drawing = svg("g");
  const area = surface(card, "bars", "A bar for each silhouette", drawing);
  /**
   * @param {number[]} rows @param {string[]} labels @param {Scored[]} scored
   * @param {{means: number[], micro: number, macro: number} | null} averages
   */
  function draw(rows, labels, scored, averages) {
    const { codes, colors } = card.state.course;
    const top = averages ? 22 : 2;
    const yOf = (/** @type {number} */ at) =>
      top + at * BAR + (averages ? codes[rows[at]] * BAR_GAP : 0);
    const bottom = yOf(rows.length - 1) + BAR;
    area.element.style.height = `${bottom + 34}px`;
    const x = linear([-1, 1], [70, area.width - (averages ? 56 : 10)]);
    const bars = rows.flatMap((row, at) => {
      const d = `M${x(0)},${yOf(at) + 2}H${x(scored[row].value)}v${BAR - 4}H${x(0)}Z`;
      return [
        svg("path", { d, fill: colors[codes[row]], "data-bar": labels[row] }),
        text(labels[row], 0, yOf(at) + 15, "name"),
        text(fixed(scored[row].value, 2), 58, yOf(at) + 15, "end"),
      ];
    });
    const means = (averages?.means ?? []).map((value, cluster) => {
      const middle = mean([codes.indexOf(cluster), codes.lastIndexOf(cluster)].map(yOf));
      return text(fixed(value, 2), area.width - 1, middle + 15, "name end");
    });
    const rules = Object.entries(averages ? { micro: averages.micro, macro: averages.macro } : {});
    const lower = rules[0]?.[1] < rules[1]?.[1] ? 0 : 1;
    fill(
      drawing,
      bottomAxis(x, [bottom + 2, top], "silhouette", [-1, -0.5, 0, 0.5, 1]),
      line([x(0), top], [x(0), bottom + 2], "zero"),
      bars,
      means,
      averages && text("mean", area.width - 1, top - 9, "tick end"),
      rules.flatMap(([name, value], at) => [
        line([x(value), top], [x(value), bottom], "backing"),
        line([x(value), top - 6], [x(value), bottom + 2], `rule ${name}`),
        at === lower
          ? text(name, Math.min(x(value), area.width - 84) - 3, top - 9, `name end ${name}`)
          : text(name, Math.min(x(value), area.width - 78) + 3, top - 9, `name ${name}`),
      ]),
    );
  }
  return { area, draw };
}

/** @param {Card} card */
export function byHand(card) {
  const { codes, names } = card.state.course;
  const labels = codes.map((code, row) => `${names[code]}${row - codes.indexOf(code) + 1}`);
  let [points, picked] = [card.state.course.points, 0];
  const pick = (/** @type {number} */ row) => {
    picked = row;
    card.update();
  };
  const place = (/** @type {number[][]} */ to, midway = false) => {
    if (String(to) === String(points)) return;
    points = to;
    if (card.live) card.change({ points }, midway);
    card.update();
  };
  const paper = board(card, pick, (row, to, midway) => place(points.with(row, to), midway));
  const [lines, bars, totals] = [html("ol", { class: "ksil-lines" }), barChart(card), sums()];
  const [title, glance] = [html("span"), html("b", { class: "ksil-glance" })];
  const averaged = box("means");
  const reset = button("Reset the points", () => place(card.state.course.start));
  const [isNew, newPoints] = [watcher(), watcher()];

  /** @param {boolean} showsAll the second step, with every bar and the averages */
  function update(showsAll) {
    const { course } = card.state;
    if (!card.isAsking() && newPoints(String(course.points))) points = course.points;
    const scored = scoredPoints(points, codes);
    const working = showsAll ? null : { ...scored[picked], ...written(scored[picked]) };
    paper.update({ points, labels, picked, working });
    if (!isNew(points, picked, course, showsAll, bars.area.width)) return;
    const values = names.map((_, c) => scored.filter(({ own }) => own === c).map((e) => e.value));
    const means = values.map(mean);
    const averages = { means, micro: mean(values.flat()), macro: mean(means) };
    title.textContent = showsAll ? "All eight silhouettes" : `The silhouette of ${labels[picked]}`;
    glance.textContent = showsAll
      ? `micro ${fixed(averages.micro)}, macro ${fixed(averages.macro)}`
      : `${labels[picked]} scores ${fixed(scored[picked].value, 2)}`;
    [lines.hidden, averaged.hidden, totals.element.hidden] = [showsAll, !showsAll, !showsAll];
    reset.style.visibility = String(points) === String(course.start) ? "hidden" : "";
    fill(averaged, meanLines(course, values));
    fill(lines, workingLines(course, labels[picked], scored[picked]));
    bars.draw(
      showsAll ? range(codes.length) : [picked],
      labels,
      scored,
      showsAll ? averages : null,
    );
    const clusters = { names, colors: course.colors, order: range(names.length) };
    totals.draw(clusters, { ...averages, totals: values.map(({ length }) => length) });
  }
  const panels = box(
    "panels hand",
    panel("The points, on squares of 1", paper.element, box("row", glance, reset)),
    panel(title, [lines, bars.area.element]),
  );
  return { element: box("lesson", panels, averaged, totals.element), update };
}
