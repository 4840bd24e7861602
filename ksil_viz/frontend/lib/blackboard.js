// Silhouettes of a few points, as they are worked out on a blackboard. An exported page has no
// Python to ask while a point is dragged.
import { range, sum } from "./scale.js";
import { silhouetteFrom, workingDecimals } from "./sums.js";

/** @typedef {ReturnType<typeof scoredPoints>[number]} Scored */

/** @param {number[]} values */
export function mean(values) {
  return sum(values) / values.length;
}

/**
 * Each point's distances to the other points of each cluster, its neighbour and its silhouette.
 * @param {number[][]} points @param {number[]} codes each cluster has two points or more
 */
export function scoredPoints(points, codes) {
  const clusters = range(Math.max(...codes) + 1);
  return points.map(([x, y], row) => {
    const others = clusters.map((cluster) =>
      range(points.length).filter((at) => at !== row && codes[at] === cluster),
    );
    const distances = others.map((rows) =>
      rows.map((at) => Math.hypot(points[at][0] - x, points[at][1] - y)),
    );
    const [own, means] = [codes[row], distances.map(mean)];
    const [neighbor] = clusters.filter((each) => each !== own).sort((a, b) => means[a] - means[b]);
    const value = silhouetteFrom(means[own], means[neighbor]);
    return { own, neighbor, others, distances, value };
  });
}

/** A point's distances and their means, rounded so that each line follows from those before. */
export function written(/** @type {Scored} */ { own, neighbor, distances, value }) {
  const roundedTo = (/** @type {number} */ decimals) => {
    const unit = 10 ** decimals;
    const whole = distances.map((each) => each.map((distance) => Math.round(distance * unit)));
    return {
      decimals,
      terms: whole.map((each) => each.map((distance) => distance / unit)),
      means: whole.map((each) => Math.round(mean(each)) / unit),
    };
  };
  return roundedTo(
    workingDecimals(value, (decimals) => {
      const { means } = roundedTo(decimals);
      const isNearest = means.every((each, at) => at === own || each >= means[neighbor]);
      return isNearest ? silhouetteFrom(means[own], means[neighbor]) : NaN;
    }),
  );
}
