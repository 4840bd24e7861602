// The Changes tab: the flow from an earlier clustering to this one, and the rows that took part.
import { ABSENT, CALLED, NOISE, changesSince } from "../lib/changes.js";
import { silhouetteOf } from "../lib/codec.js";
import { box, button, html, refill, swatch, watcher } from "../lib/dom.js";
import { count, counted, fixed, shortNames } from "../lib/format.js";
import { frameAt, rowsWhere } from "../lib/frames.js";
import { range } from "../lib/scale.js";
import { flowPanel } from "./flow.js";
import { MOST_ROWS, redraw, rowList } from "./table.js";
/** @import {Card, Tab} from "../lib/card-types.js" */
/** @import {Child} from "../lib/dom.js" */
/** @import {Changes, Stream} from "../lib/changes.js" */
/** @import {Earlier} from "../lib/types.js" */

/** @typedef {"move" | "baseline"} Since */

const [TAB, MOST_NODES, MOST_STREAMS, MORE_ROWS] = ["Changes", 12, 8, 500];

/** @param {Card} card @param {Since} since */
const earlierOf = ({ state }, since) => (since === "move" ? state.moved : state.baseline);

/** Select the rows that differ, and open their tab. @param {Card} card @param {Since} since */
export function showChanges(card, since) {
  const earlier = earlierOf(card, since);
  if (!earlier) return;
  card.remember({ open: TAB, since });
  card.select(changesSince(earlier, card.state.result.frames).drawn, {
    query: { group: { since } },
  });
}

/** What a stream's two ends are called, and their colours. @param {Card} card @param {Earlier} earlier */
export function endsOf(card, earlier, /** @type {{from: number, to: number}} */ { from, to }) {
  /** @param {{names: string[], colors: string[]}} side @param {number} code @param {string} absent */
  const end = ({ names, colors }, code, absent) => ({
    name: names[code] ?? (code === NOISE ? "noise" : absent),
    color: colors[code] ?? card.shell.palette.noise,
  });
  return [end(earlier, from, "(new)"), end(card.state.result.frames, to, "(gone)")];
}

/** @param {{name: string, color: string}} end */
export function named({ name, color }) {
  return html(
    "span",
    { class: "ksil-named", title: name },
    swatch(color),
    shortNames([name], 130)[0],
  );
}

/** Put streams as the flow picture takes them. @param {Card} card @param {Changes} changes */
function flowsOf(card, { earlier, streams }) {
  const codes = [earlier, card.state.result.frames].map(({ slots }, side) =>
    [...range(slots.length).sort((a, b) => slots[a] - slots[b]), NOISE, ABSENT].filter((code) =>
      streams.some(({ from, to }) => [from, to][side] === code),
    ),
  );
  const nodes = codes.map((own, side) =>
    own.map((code) => ({ code, ...endsOf(card, earlier, { from: code, to: code })[side] })),
  );
  const counts = codes[0].map(() => codes[1].map(() => 0));
  for (const { from, to, rows } of streams)
    counts[codes[0].indexOf(from)][codes[1].indexOf(to)] = rows;
  return {
    codes,
    ticks: [CALLED[earlier.kind], "now"],
    axis: "",
    chosen: null,
    counts: [counts],
    colors: nodes.map((own) => own.filter(({ code }) => code >= 0).map(({ color }) => color)),
    others: nodes.map((own) => own.filter(({ code }) => code < 0).map(({ name }) => name)),
    names: nodes.map((own) => own.map(({ name }) => name)),
  };
}

/** A stream's drawn rows. @param {Card} card @param {Earlier} earlier @param {Stream} stream */
function rowsOf({ state: { result } }, earlier, { from, to }) {
  const { codes } = frameAt(result.frames, result.frames.best);
  return rowsWhere(codes.length, (row) => earlier.codes[row] === from && codes[row] === to);
}

/** @param {Card} card @param {Earlier} earlier @param {number[]} rows @param {Child[]} caption */
function changedRows(card, earlier, rows, caption) {
  const frame = frameAt(card.state.result.frames, card.state.result.frames.best);
  const cellsOf = (/** @type {number} */ row) => [
    ...endsOf(card, earlier, { from: earlier.codes[row], to: frame.codes[row] }).map(named),
    `${fixed(silhouetteOf(earlier.values[row]), 2)} → ${fixed(frame.silhouette(row), 2)}`,
  ];
  return rowList(card, rows, [CALLED[earlier.kind], "now", "silhouette"], cellsOf, caption);
}

/** @param {Card} card @returns {Tab} */
export default function changesTab(card) {
  const [tools, sheet] = [box("tabs"), box("sheet")];
  const [isNew, isNewComparison] = [watcher(), watcher()];
  const offered = () =>
    /** @type {Since[]} */ (["baseline", "move"]).filter((e) => earlierOf(card, e));
  const since = () => offered().find((each) => each === card.look.since) ?? offered()[0];
  const changes = () =>
    changesSince(/** @type {Earlier} */ (earlierOf(card, since())), card.state.result.frames);

  /** @type {Stream | undefined} */
  let picked;
  let listed = MOST_ROWS;

  /** Select and list a stream's rows or, if it is picked already, all again. @param {Stream} [stream] */
  function pick(stream) {
    if (!stream || stream.to === ABSENT) return; // the table no longer has these rows
    picked = stream === picked ? undefined : stream;
    if (!picked) return showChanges(card, since());
    const group = { since: since(), stream: [stream.from, stream.to] };
    card.select(rowsOf(card, changes().earlier, stream), { query: { group } });
  }
  const flow = flowPanel(card, (left, right) => {
    const { codes } = flowsOf(card, changes());
    pick(
      changes().streams.find(({ from, to }) => from === codes[0][left] && to === codes[1][right]),
    );
  });

  /** @param {Changes} found */
  function list({ earlier, drawn, count: differing }) {
    const [rows, all] = picked ? [rowsOf(card, earlier, picked), picked.rows] : [drawn, differing];
    if (!all) return [box("hint", `No row differs from ${CALLED[earlier.kind]}.`)];
    const shown = rows.slice(0, listed);
    const link = { class: "ksil-link", "data-key": "more" };
    const more = () => ((listed += MORE_ROWS), card.update());
    const save = () => card.send({ action: "changes", text: since() });
    return changedRows(card, earlier, shown, [
      `${shown.length < all ? `${count(shown.length)} of the` : "The"} ${counted(all, "row")} `,
      picked ? "of this stream. " : `that differ from ${CALLED[earlier.kind]}. `,
      shown.length < rows.length && button("Show more", more, link),
      card.live && button("Download all changes", save, link),
    ]);
  }

  /** @param {Stream} stream */
  function streamButton(stream) {
    const [from, to] = endsOf(card, changes().earlier, stream).map(named);
    const label = html("span", {}, from, " → ", to, ` (${count(stream.rows)})`);
    const about = {
      "data-key": `${stream.from} ${stream.to}`,
      "aria-pressed": String(stream === picked),
      disabled: stream.to === ABSENT,
    };
    return button(label, () => pick(stream), about);
  }

  /** @param {Since} each */
  function sinceButton(each) {
    const { kind } = /** @type {Earlier} */ (earlierOf(card, each));
    const about = { "aria-pressed": String(each === since()), "data-key": each };
    return button(`vs ${CALLED[kind]}`, () => showChanges(card, each), about);
  }

  function update() {
    const found = changes();
    const isDrawable =
      Math.max(found.earlier.names.length, card.state.result.frames.names.length) <= MOST_NODES;
    flow.update(
      isDrawable ? flowsOf(card, found) : null,
      `Up to ${MOST_NODES} clusters are drawn.`,
    );
    if (isNewComparison(found)) [picked, listed] = [undefined, MOST_ROWS];
    if (!isNew(found, picked, listed, offered().length)) return;
    const streams = found.streams.filter(
      ({ from, to, moved }) => moved || [from, to].includes(ABSENT),
    );
    refill(
      tools,
      offered().length > 1 && offered().map(sinceButton),
      streams.slice(0, MOST_STREAMS).map(streamButton),
    );
    redraw(sheet, TAB, list(found));
  }
  const element = box("panels changes", flow.element, box("panel", tools, sheet));
  return { element, update, tab: () => (offered().length ? TAB : ""), waitsForClick: true };
}
