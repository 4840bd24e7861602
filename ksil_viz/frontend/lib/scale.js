/**
 * @typedef {((value: number) => number) & {invert: (pixel: number) => number, domain: number[],
 *   range: number[]}} Scale
 */

/** @param {number[]} domain @param {number[]} range @returns {Scale} */
export function linear(domain, range) {
  const slope = (range[1] - range[0]) / (domain[1] - domain[0] || 1);
  const invert = (/** @type {number} */ pixel) => domain[0] + (pixel - range[0]) / slope;
  const scale = (/** @type {number} */ value) => range[0] + (value - domain[0]) * slope;
  return Object.assign(scale, { invert, domain, range });
}

/**
 * Round values within a domain, about `count` of them.
 * @param {number[]} domain
 * @param {number} count
 * @param {number} [least] the smallest step
 */
export function ticks(domain, count, least = 0) {
  const [low, high] = [Math.min(...domain), Math.max(...domain)];
  const rough = Math.max((high - low) / Math.max(count, 1), least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power * 1.42 >= rough) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 100) || 0;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(14)) + 0);
}

/**
 * The range of the finite values, widened by a share of itself and to at least `least`.
 * @param {Iterable<number | null>} values
 */
export function extent(values, padding = 0, least = 0) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null || !Number.isFinite(value)) continue;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  if (low > high) return [0, 1];
  const half = Math.max((high - low) * (0.5 + padding), least / 2) || 0.5;
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

/** @param {number} from @param {number} to @param {number} share */
export function mix(from, to, share) {
  return from + (to - from) * share;
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** @param {number} length */
export function range(length) {
  return Array.from({ length }, (_, at) => at);
}

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** An SVG path through points, broken wherever one is missing. @param {(number[] | null)[]} points */
export function pathThrough(points) {
  const step = (/** @type {number[] | null} */ point, /** @type {number} */ at) =>
    point ? `${points[at - 1] ? "L" : "M"}${point[0].toFixed(1)},${point[1].toFixed(1)}` : "";
  return points.map(step).join("");
}
