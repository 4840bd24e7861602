// What Python computes too. `test_shared.py` holds it to the same fixtures.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { decode, silhouetteOf } from "../../ksil_viz/frontend/lib/codec.js";
import { frameAt } from "../../ksil_viz/frontend/lib/frames.js";
import { linear } from "../../ksil_viz/frontend/lib/scale.js";
import { axisCeiling, axisFloor, lanes } from "../../ksil_viz/frontend/panels/bands.js";
import { inside } from "../../ksil_viz/frontend/panels/plane.js";
import { labelling } from "../../ksil_viz/frontend/panels/ticks.js";

const shared = JSON.parse(readFileSync(new URL("shared.json", import.meta.url), "utf8"));
const near = (found, wanted, by = 1e-6) =>
  assert.ok(Math.abs(found - wanted) <= by, `${found} is not ${wanted}`);

test("silhouettes are unpacked from a view that starts at an odd byte", () => {
  const { values, steps } = shared.packed;
  const bytes = new Uint8Array([0, ...new Uint8Array(Int16Array.from(steps).buffer)]);
  const { found } = decode({ found: { dtype: "int16", bytes: new DataView(bytes.buffer, 1) } });
  values.forEach((value, at) => {
    if (value === null) assert.ok(Number.isNaN(silhouetteOf(found[at])));
    else near(silhouetteOf(found[at]), value, 1 / 30000);
    assert.equal(silhouetteOf(found[at]) < 0, value < 0);
  });
});

test("micro and macro", () => {
  const { sizes, means, micro, macro } = shared.averages;
  const arrays = {
    sizes: Int32Array.from(sizes, () => 1),
    totals: Float64Array.from(sizes),
    means: Float64Array.from(means),
  };
  const empty = new Int16Array();
  const frame = frameAt({ count: 1, codes: empty, values: empty, caveats: [[]], ...arrays }, 0);
  near(frame.micro, micro);
  near(frame.macro, macro);
});

test("the silhouette axis begins and ends at round numbers", () => {
  for (const [lowest, floor] of shared.floors)
    near(axisFloor(Int16Array.of(lowest * 30000)), floor);
  for (const [highest, end] of shared.ceilings)
    near(axisCeiling(Int16Array.of(highest * 30000)), end);
});

test("lanes", () => {
  const { height, cases } = shared.lanes;
  for (const { sizes, middles } of cases) {
    lanes([0, 1], sizes, 0, height).forEach(({ middle }, at) => near(middle / height, middles[at]));
  }
});

test("a lasso with a notch", () => {
  const { polygon, points } = shared.lasso;
  const found = points.map(([x, y]) => inside(polygon, x, y));
  assert.deepEqual(found, shared.lasso.inside);
});

test("a logged axis places the column's own values", () => {
  const { coordinates, ticks, ...axis } = shared.axis;
  const { scale } = labelling(axis, linear([-1, 1], [1, -1]), [-1, 1]);
  ticks.forEach((tick, at) => near(scale(tick), -coordinates[at]));
});
