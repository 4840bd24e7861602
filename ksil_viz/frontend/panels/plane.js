// Geometry in the scatter's plane.

/** Whether a point lies inside a polygon. @param {number[][]} polygon */
export function inside(polygon, x = 0, y = 0) {
  let within = false;
  for (let at = 0, before = polygon.length - 1; at < polygon.length; before = at++) {
    const [a, b] = [polygon[at], polygon[before]];
    if (a[1] > y !== b[1] > y && x < a[0] + ((b[0] - a[0]) * (y - a[1])) / (b[1] - a[1])) {
      within = !within;
    }
  }
  return within;
}

/**
 * Each centre's cell: the part of a box that is nearer to it than to any other.
 * @param {number[][]} centers @param {number[]} xs @param {number[]} ys
 */
export function cells(centers, [left, right], [bottom, top]) {
  const corners = [
    [left, bottom],
    [right, bottom],
    [right, top],
    [left, top],
  ];
  return centers.map((own) =>
    centers.reduce((cell, other) => (other === own ? cell : nearerPart(cell, own, other)), corners),
  );
}

/** @param {number[][]} polygon @param {number[]} own @param {number[]} other */
function nearerPart(polygon, own, other) {
  const lead = (/** @type {number[]} */ [x, y]) =>
    (x - other[0]) ** 2 + (y - other[1]) ** 2 - (x - own[0]) ** 2 - (y - own[1]) ** 2;
  return polygon.flatMap((corner, at) => {
    const next = polygon[(at + 1) % polygon.length];
    const [here, there] = [lead(corner), lead(next)];
    const crossing = corner.map(
      (value, axis) => value + ((next[axis] - value) * here) / (here - there),
    );
    return [...(here >= 0 ? [corner] : []), ...(here >= 0 !== there >= 0 ? [crossing] : [])];
  });
}

/**
 * Widen one of two domains until a unit is as long on both axes, so that distances look true.
 * They are left stretched if that would widen one more than so many times.
 * @param {number[][]} domains @param {number[]} size in pixels
 */
export function evenOut(domains, size, most = 4) {
  const perPixel = domains.map(([low, high], axis) => (high - low) / size[axis]);
  const coarsest = Math.max(...perPixel);
  if (coarsest > most * Math.min(...perPixel)) return domains;
  return domains.map(([low, high], axis) =>
    [-0.5, 0.5].map((side) => (low + high) / 2 + side * coarsest * size[axis]),
  );
}

/** Leave a little room around the data. @param {number[]} extent */
export function padded([low, high]) {
  const room = (high - low) * 0.06 || 0.5;
  return [low - room, high + room];
}
