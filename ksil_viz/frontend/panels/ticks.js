// A scatter's ticks, in the units of the person's own columns.
import { clipped, measure, shortNames, textWidth } from "../lib/format.js";
import { range, ticks } from "../lib/scale.js";
/** @import {Scale} from "../lib/scale.js" */
/** @import {Axis} from "../lib/types.js" */

const LEVEL_WIDTH = 110;

/**
 * Give an axis' tick values, and the scale that places them.
 * @param {Axis} axis
 * @param {Scale} scale from the plane's coordinates to pixels
 * @param {number[]} outline where the data lies. A column gets no ticks beyond it.
 */
export function labelling(
  { offset, factor, knee, levels = [], is_column: isColumn },
  scale,
  outline,
) {
  if (levels.length) return lanes(levels, scale);
  const own = (/** @type {number} */ coordinate) => {
    const bent = offset + coordinate * factor;
    return knee ? knee * Math.sinh(bent) : bent;
  };
  const place = (/** @type {number} */ value) =>
    scale(((knee ? Math.asinh(value / knee) : value) - offset) / factor);
  const domain = scale.domain.map(own);
  const upright = scale.range[0] > scale.range[1];
  const room = upright ? 46 : Math.max(56, 2 * textWidth(measure(domain[1], 2)));
  const even = ticks(domain, Math.max(2, Math.abs(scale.range[1] - scale.range[0]) / room));
  const spaced = knee ? apart(decades(domain, knee), place, 0.6 * room) : [];
  const [low, high] = isColumn ? outline.map(own) : [-Infinity, Infinity];
  const values = (spaced.length > 2 ? spaced : even).filter((each) => each >= low && each <= high);
  return { scale: Object.assign(place, { ...scale, domain }), values, label: undefined };
}

/** A tick for each level in view that has room. @param {string[]} levels @param {Scale} scale */
function lanes(levels, scale) {
  const upright = scale.range[0] > scale.range[1];
  const inView = range(levels.length).filter(
    (at) => at >= scale.domain[0] && at <= scale.domain[1],
  );
  const values = apart(inView, scale, upright ? 14 : 36);
  const room = Math.abs(scale(values[1] ?? values[0] + 1) - scale(values[0])) + 2;
  const names = upright
    ? shortNames(levels, LEVEL_WIDTH)
    : levels.map((level) => inTwoLines(level, room || LEVEL_WIDTH));
  return { scale, values, label: (/** @type {number} */ at) => names[at] };
}

/** @param {string} level @param {number} width */
function inTwoLines(level, width) {
  if (textWidth(level) <= width) return level;
  const [first, ...rest] = level.split(" ");
  return [first, rest.join(" ")].map((line) => clipped(line, width)).join("\n");
}

/** Round values within a domain, the roundest first. @param {number[]} domain @param {number} knee */
function decades([low, high], knee) {
  const powers = range(16).map((at) => 10 ** (Math.floor(Math.log10(knee)) + 15 - at));
  const round = [1, 5, 2].flatMap((lead) => powers.flatMap((each) => [lead * each, -lead * each]));
  return [0, ...round.map((value) => Number(value.toPrecision(1)))].filter(
    (value) => value >= low && value <= high,
  );
}

/** @param {number[]} values @param {(value: number) => number} place @param {number} room */
function apart(values, place, room) {
  /** @type {number[]} */
  const kept = [];
  for (const value of values) {
    if (kept.every((other) => Math.abs(place(other) - place(value)) >= room)) kept.push(value);
  }
  return kept;
}
