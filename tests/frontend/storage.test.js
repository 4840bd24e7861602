import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { keep, keptFor, keptOnRows, offersAmong } from "../../ksil_viz/frontend/lib/storage.js";

const kept = (...edits) => ({ digest: "t", n_changes: edits.length, edits, settings: {} });
const offered = (now, answered) => offersAmong(keptFor("t"), now, answered).map(({ card }) => card);

beforeEach(() => {
  const items = new Map();
  const value = {
    getItem: (key) => items.get(key),
    setItem: (key, text) => items.set(key, text),
    key: (at) => [...items.keys()][at],
    get length() {
      return items.size;
    },
  };
  Object.defineProperty(globalThis, "localStorage", { value, configurable: true });
});

test("edits by hand, and an earlier release's, outlast any number of runs", () => {
  const old = { ...kept("old"), card: "old", time: 0 };
  localStorage.setItem("ksil-viz:1:t", JSON.stringify([old]));
  const hands = [..."abcdef"];
  for (const card of hands) keep("t", card, kept(card), true);
  keep("t", "f", kept("f", "by a cell after a reload"), false);
  for (let run = 0; run < 9; run++) keep("t", `run ${run}`, kept(run));
  assert.deepEqual(offered(kept(8), true), [...hands.toReversed(), "old"]);
  assert.equal(keptFor("t").length, 7 + 4);
});

test("of the cards that only cells edited, the latest is offered once", () => {
  keep("t", "first", kept(1));
  keep("t", "second", kept(2));
  assert.deepEqual(offered(kept(), false), ["second"]);
  assert.deepEqual([offered(kept(), true), offered(kept(2), false)], [[], []]);
});

test("a full storage is told, and loses nothing that it had", () => {
  assert.equal(keep("t", "first", kept(1), true), true);
  localStorage.setItem = () => {
    throw new RangeError("full");
  };
  assert.equal(keep("t", "second", kept(2), true), false);
  assert.deepEqual(offered(kept(), false), ["first"]);
});

test("the same work is offered once, and so is work that a cell has replaced", () => {
  keep("t", "first", { ...kept(1), settings: { n_clusters: 4 } }, true);
  keep("t", "second", kept(1), true);
  keep("t", "cleared", { ...kept(1, 2), n_changes: 0 }, true);
  assert.deepEqual(offered(kept(), true), ["cleared", "second"]);
});

test("the same rows are those of one length that have most of their columns in common", () => {
  const tables = {
    "Card-9-same": undefined, // as an earlier release kept it
    "Card-9-wider": [..."dabc"],
    "Card-9-cleaned": [..."abx"],
    "Card-9-other": [..."axy"],
    "Card-9-old": undefined,
    "Card-90-longer": [..."abc"],
  };
  for (const [digest, marks] of Object.entries(tables)) {
    keep(digest, digest.split("-")[2], { ...kept(1), digest, marks });
  }
  const found = keptOnRows({ digest: "Card-9-same", marks: [..."abc"] });
  assert.deepEqual(found.map(({ card }) => card).sort(), ["cleaned", "same", "wider"]);
});
