import assert from "node:assert/strict";
import { test } from "node:test";
import { fixed, measure, percent, signed } from "../../ksil_viz/frontend/lib/format.js";
import { depths, frameAt } from "../../ksil_viz/frontend/lib/frames.js";
import { extent, pathThrough, range, sum, ticks } from "../../ksil_viz/frontend/lib/scale.js";
import { distanceDigits, meanDigits } from "../../ksil_viz/frontend/lib/sums.js";
import { cells, evenOut } from "../../ksil_viz/frontend/panels/plane.js";

function seeded(state = 1) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

test("numbers never show a false sign or a false zero", () => {
  assert.deepEqual(
    [-0.0004, -0.25, NaN].map((v) => fixed(v)),
    ["0.000", "−0.250", "–"],
  );
  assert.deepEqual([0.0004, 0.01, -0.01].map(signed), ["±0.000", "+0.010", "−0.010"]);
  assert.deepEqual([0, 0.001, 0.5].map(percent), ["0%", "<1%", "50%"]);
  assert.deepEqual(
    [123456.7, 0.123456, -1.23456e-7].map((v) => measure(v)),
    ["123,457", "0.1235", "−1.235e-7"],
  );
});

test("ticks are round and lie inside their domain", () => {
  assert.deepEqual(ticks([0.05, 0.65], 3), [0.2, 0.4, 0.6]);
  assert.deepEqual(ticks([0, 2], 10, 1), [0, 1, 2]);
  assert.deepEqual(ticks([1e9 + 0.5, 1e9 + 2.5], 2), [1e9 + 1, 1e9 + 2]);
});

test("an extent and a path skip what is missing", () => {
  assert.deepEqual(extent([null, NaN, 2, 4], 0.5), [1, 5]);
  assert.equal(pathThrough([[0, 0], null, [1, 1], [2, 2]]), "M0.0,0.0M1.0,1.0L2.0,2.0");
});

test("a band's rows are ranked, without noise and unscored rows", () => {
  const frames = {
    count: 1,
    codes: Int8Array.of(0, 1, 0, -1, 0, 1),
    values: Int16Array.of(-5, 7, 30000, 9, -32768, 8),
    sizes: Int32Array.of(3, 2),
    totals: Float64Array.of(3, 2),
    means: Float64Array.of(0, 0),
    caveats: [[]],
  };
  const frame = frameAt(frames, 0);
  assert.deepEqual(
    frame.rows().map((rows) => [...rows]),
    [
      [2, 0],
      [5, 1],
    ],
  );
  assert.deepEqual([...depths(frames, frame, 0)], [0.25, 0.75]);
});

test("the centroids' cells tile the plot, and each corner is nearest to its own centroid", () => {
  const random = seeded();
  const centers = range(6).map(() => [4 * random(), 3 * random()]);
  const found = cells(centers, [0, 4], [0, 3]);
  const area = (cell) =>
    sum(cell.map(([x, y], at) => x * cell.at(at - 1)[1] - y * cell.at(at - 1)[0])) / 2;
  assert.ok(Math.abs(sum(found.map((cell) => Math.abs(area(cell)))) - 12) < 1e-9);
  found.forEach((cell, own) => {
    for (const [x, y] of cell) {
      const distances = centers.map((center) => Math.hypot(center[0] - x, center[1] - y));
      assert.ok(distances[own] < Math.min(...distances) + 1e-9);
    }
  });
});

test("a unit is as long on both axes", () => {
  assert.deepEqual(
    evenOut(
      [
        [0, 2],
        [0, 2],
      ],
      [200, 100],
    ),
    [
      [-1, 3],
      [0, 2],
    ],
  );
});

test("printed terms give the printed averages", () => {
  const random = seeded();
  for (const trial of range(2000)) {
    const means = range(2 + (trial % 5)).map(() => 2 * random() - 1);
    const sizes = means.map(() => 1 + Math.floor(500 * random()));
    const digits = meanDigits(means, sizes);
    for (const weights of [sizes, sizes.map(() => 1)]) {
      const mean = (values) => sum(values.map((value, at) => value * weights[at])) / sum(weights);
      assert.equal(fixed(mean(means.map((each) => +each.toFixed(digits)))), fixed(mean(means)));
    }
  }
  assert.equal(meanDigits([0.7, 0.1], [1, 3]), 3);
});

test("printed distances give the printed silhouette, at any scale", () => {
  const random = seeded();
  const silhouette = (a, b) => fixed((b - a) / Math.max(a, b), 2);
  for (const trial of range(2000)) {
    const [a, b] = [random(), random()].map((each) => each * 10 ** ((trial % 15) - 7));
    const printed = [a, b].map((each) => +measure(each, distanceDigits(a, b)).replaceAll(",", ""));
    assert.equal(silhouette(...printed), silhouette(a, b));
  }
});

test("a half is rounded up, and needs no further digits", () => {
  assert.deepEqual(
    [0.625, 0.625 - 1e-8, 0.615, -0.625, 0.6249].map((v) => fixed(v, 2)),
    ["0.63", "0.63", "0.62", "−0.63", "0.62"],
  );
  assert.equal(meanDigits([0.675, 0.553], [3, 3]), 3);
});
