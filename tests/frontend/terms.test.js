import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { TERMS } from "../../ksil_viz/frontend/lib/terms.js";

test("the concepts page says of each term just what the cards do", () => {
  const page = readFileSync(new URL("../../docs/concepts.md", import.meta.url), "utf8");
  const words = page.replaceAll("*", "").replace(/\s+/g, " ");
  assert.deepEqual(
    Object.keys(TERMS).filter((term) => !words.includes(TERMS[term])),
    [],
  );
});
