// Sums that a calculator agrees with: the terms get as many digits as that takes.
import { fixed } from "./format.js";
import { range, sum } from "./scale.js";

const MOST_DIGITS = 12;

/**
 * Whether a value plainly rounds as the exact one does. It may be a half only if that is one.
 * @param {number} value @param {number} exact @param {number} decimals
 */
function roundsAlike(value, exact, decimals) {
  const doubt = 10 ** -(decimals + 4);
  const isHalf = fixed(exact - doubt, decimals) !== fixed(exact + doubt, decimals);
  const around = isHalf ? [0] : [-doubt, doubt];
  return around.every((by) => fixed(value + by, decimals) === fixed(exact, decimals));
}

/** @param {number} value @param {number} decimals */
const rounded = (value, decimals) => Number(fixed(value, decimals).replace("−", "-"));

/** @param {(digits: number) => boolean} areEnough */
function fewestDigits(areEnough, least = 3) {
  return range(MOST_DIGITS).find((digits) => digits >= least && areEnough(digits)) ?? MOST_DIGITS;
}

/**
 * The decimals that the clusters' means need for micro and macro to come out, to three decimals,
 * and to round to the two that stand beside the bands.
 * @param {number[]} means @param {number[]} sizes
 */
export function meanDigits(means, sizes) {
  const micro = (/** @type {number[]} */ values) =>
    sum(values.map((value, at) => value * sizes[at])) / sum(sizes);
  const macro = (/** @type {number[]} */ values) => sum(values) / values.length;
  return fewestDigits((digits) => {
    const terms = means.map((mean) => rounded(mean, digits));
    return (
      [micro, macro].every((average) => roundsAlike(average(terms), average(means), 3)) &&
      terms.every((term, at) => roundsAlike(term, means[at], 2))
    );
  });
}

/** @param {number} a @param {number} b */
export function silhouetteFrom(a, b) {
  return (b - a) / Math.max(a, b) || 0;
}

/**
 * The significant digits that a and b need for their silhouette to come out, to two decimals.
 * @param {number} a @param {number} b
 */
export function distanceDigits(a, b) {
  return fewestDigits((digits) => {
    const [own, other] = [a, b].map((distance) => Number(distance.toPrecision(digits)));
    return roundsAlike(silhouetteFrom(own, other), silhouetteFrom(a, b), 2);
  });
}

/**
 * The decimals that a working needs to end on a silhouette's own two.
 * @param {number} exact @param {(decimals: number) => number} workedOut
 */
export function workingDecimals(exact, workedOut) {
  return fewestDigits((decimals) => roundsAlike(workedOut(decimals), exact, 2), 2);
}

/**
 * The decimals that each cluster's values need for its mean to come out, to so many.
 * @param {number[][]} values @param {number} decimals
 */
export function termDigits(values, decimals) {
  const agrees = (/** @type {number[]} */ own, /** @type {number} */ digits) =>
    roundsAlike(
      sum(own.map((each) => rounded(each, digits))) / own.length,
      sum(own) / own.length,
      decimals,
    );
  return fewestDigits((digits) => values.every((own) => agrees(own, digits)), decimals);
}
