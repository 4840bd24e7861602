// One line on what the last change moved, and on what differs from the pin or from k-means.
import { CALLED, changesSince, isPin } from "../lib/changes.js";
import { box, button, html, refill, watcher } from "../lib/dom.js";
import { count, counted, shortNames } from "../lib/format.js";
import { explained } from "../lib/terms.js";
import { endsOf, named, showChanges } from "./changes.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Earlier} from "../lib/types.js" */

const PINNED =
  "The rows that differ have a ring, and dashed outlines are the pin's bands and centres";
/** @type {Record<string, string>} */
const MEANINGS = {
  "k-means": "The best of ten runs of k-means or, with one start, k-means from that start",
  pin: PINNED,
  labels: PINNED,
};
const NO_MOVE_YET = "The rows that a change moves light up for a moment, and are counted here.";

/** Name a change of settings, as "Sensitivity 2 → 5". @param {Card} card @param {Earlier} earlier */
function changeOf(card, { settings }) {
  const { controls } = card.state.about;
  // The others may only have followed from a control at the top.
  const atTop = card.shell.shown.filter((name) => name in settings);
  const [name, ...others] = atTop.length ? atTop : Object.keys(settings);
  const labels = [name, ...others].map((each) => controls[each]?.label ?? "The last change");
  if (!name || others.length) return labels.join(" and ");
  if (controls[name].kind === "advance") return labels[0];
  /** @type {unknown[]} */
  const values = settings[name];
  if (values.some((value) => typeof value === "object"))
    return `The change of ${labels[0].toLowerCase()}`;
  const words = values.map((value) => {
    if (typeof value === "boolean") return value ? "on" : "off";
    if (name === "alpha" && (value === 0 || value === 1)) return ["macro", "micro"][value];
    const option = controls[name].options.find(([each]) => each === value);
    return option?.[1] ?? (typeof value === "number" ? count(Number(value.toFixed(2))) : value);
  });
  return `${labels[0]} ${shortNames(words.map(String), 130).join(" → ")}`;
}

/** @param {Card} card @param {"move" | "baseline"} since @param {number} rows */
function rowsLink(card, since, rows) {
  const about = { class: "ksil-link", "data-key": since, title: "Select and list these rows" };
  return button(counted(rows, "row"), () => showChanges(card, since), about);
}

/** A count may be of a preview's rows, or of those that a saved page draws. @param {Card} card */
function among({ state: { scene } }, /** @type {Earlier} */ { rows }) {
  return rows < scene.total ? ` of a sample of ${count(rows)}` : "";
}

/** @param {Card} card */
function lastMove(card) {
  const { moved, result, scene } = card.state;
  if (!moved)
    return box("hint", scene.preview ? "Moved rows are counted after the preview." : NO_MOVE_YET);
  const { count: rows, streams } = changesSince(moved, result.frames);
  const change = html("b", {}, changeOf(card, moved));
  if (!rows) return [change, ...explained(` moved no row${moved.reason && `: ${moved.reason}`}.`)];
  const [largest] = streams.filter((each) => each.moved);
  const [from, to] = endsOf(card, moved, largest).map(named);
  const part = largest.rows === rows ? "" : `, ${count(largest.rows)} of them`;
  const link = rowsLink(card, "move", rows);
  const old = moved.old_names[largest.from];
  const was = old !== moved.names[largest.from] && ` (was ${shortNames([old], 110)[0]})`;
  return [change, " moved ", link, `${among(card, moved)}${part} from `, from, was, " to ", to];
}

/** @param {Card} card */
function againstBaseline(card) {
  const { baseline, result } = card.state;
  if (!baseline) return [];
  const { count: rows } = changesSince(baseline, result.frames);
  const words = `${among(card, baseline)} ${rows > 1 ? "differ" : "differs"} from `;
  return [
    rows ? rowsLink(card, "baseline", rows) : "No row",
    words,
    html("span", { title: MEANINGS[baseline.kind], class: "ksil-defined" }, CALLED[baseline.kind]),
  ];
}

/** @param {Card} card */
function pinButtons(card) {
  const { baseline } = card.state;
  const act = (
    /** @type {string} */ label,
    /** @type {string} */ action,
    /** @type {string} */ title,
  ) =>
    button(label, () => card.send({ action }), {
      class: "ksil-button ksil-small",
      title,
      "data-key": "pin",
    });
  if (!baseline || !isPin(baseline))
    return [act("Pin", "pin", "Compare later results with this one")];
  const undone = Object.keys(baseline.settings).length > 0;
  return [
    undone && act("Back to pin", "back", `Undo: ${changeOf(card, baseline)}`),
    act("Unpin", "unpin", "Stop comparing with the pin"),
  ];
}

/** @param {Card} card */
export function changeLine(card) {
  const last = html("div", { class: "ksil-last-move", role: "status" });
  const [against, pins, isNew] = [box("against"), box("row"), watcher()];
  const element = box("change-line", last, against, pins);
  // A saved page with one result has nothing to move.
  const canMove =
    card.live || Object.values(card.shell.grid ?? {}).some(({ length }) => length > 1);
  last.hidden = pins.hidden = !canMove;
  function update() {
    const { moved, baseline, result, scene } = card.state;
    if (!isNew(moved, baseline, result.frames, scene)) return;
    element.hidden = !canMove && !baseline;
    refill(last, lastMove(card));
    refill(against, againstBaseline(card));
    refill(pins, pinButtons(card));
  }
  return { element, update };
}
