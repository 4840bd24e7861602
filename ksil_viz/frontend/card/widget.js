// The shell that every widget shares: state, one draw an animation frame, and the card around it.
import { decode } from "../lib/codec.js";
import { assign, box, holdFocus, html, watcher } from "../lib/dom.js";
import { rowsWhere } from "../lib/frames.js";
import { isTouch } from "../lib/pointer.js";
import { makeControl } from "../controls/control.js";
import { channel } from "./channel.js";
import { chrome } from "./chrome.js";
import { definition } from "./definition.js";
import { pageHistory } from "./history.js";
import { shareKeys } from "./keys.js";
import { reportOf } from "./report.js";
import { tooltip } from "./tooltip.js";
/** @import {Card, Model, Panel, State, Tab} from "../lib/card-types.js" */
/** @import {Scene} from "../lib/types.js" */
/** @import {Channel} from "./channel.js" */

const MOVING = ["scene", "result"]; // after which another row may be under the pointer

/**
 * Lays out a card's panels. A new value of the payload that it `counts` counts as a new result.
 * @typedef {(card: Card) => {body: HTMLElement[], draw: (state: State) => void,
 *   counts?: keyof State, showsSelection?: boolean}} LayOut
 */

/** Make a widget. @param {LayOut} layOut @param {...(card: Card) => Panel} addOns */
export function widget(layOut, ...addOns) {
  return (/** @type {Model} */ model) => {
    const python = channel(model);
    const arrived = new Promise((resolve) => {
      const look = () => python.get("_result")?.frames && resolve(null);
      python.listen(look);
      look();
    });
    return {
      close: python.close,
      mount: (/** @type {HTMLElement} */ host) =>
        arrived.then(() => mount(python, host, layOut, addOns)),
    };
  };
}

/**
 * @param {Channel} python @param {HTMLElement} host @param {LayOut} layOut
 * @param {((card: Card) => Panel)[]} addOns
 */
function mount(python, host, layOut, addOns) {
  /** @type {(() => void)[]} */
  const cleanups = [];
  /** @type {(() => void)[]} */
  const controls = [];
  const state = /** @type {State} */ ({ hover: null });
  const receive = receiver(python, state);
  const shell = python.get("_shell");
  let [request, repeating] = [0, false];

  /** @type {Card} */
  const card = {
    shell,
    state,
    tabs: [],
    live: !shell.grid,
    look: { ...python.get("_look") },
    get: python.get,
    send: python.send,
    isAsking: python.awaitsResult,
    hasEdited: python.hasEdited,
    update(patch) {
      Object.assign(state, patch);
      request ||= requestAnimationFrame(draw);
    },
    change: (values, midway) => python.send({ action: "change", values }, midway || repeating),
    canShow: (values) =>
      card.live ||
      Object.entries(values).every(
        ([name, value]) =>
          state.about.controls[name].page_only ||
          (shell.grid[name] ?? [python.get(name)]).includes(value),
      ),
    remember(patch) {
      python.send({ action: "look", values: Object.assign(card.look, patch) }, true);
      card.update();
    },
    control(name, compact = false) {
      const { element, update } = makeControl(card, name, compact);
      controls.push(update);
      return element;
    },
    select(rows, { query, add = false } = {}) {
      const { scene, selected } = state;
      const drawn = [...rows];
      const now = mask(drawn, scene.x.length, add ? selected : null);
      card.update({
        selected: now,
        selectedCount: now?.reduce((total, one) => total + one, 0) ?? 0,
      });
      if (!query || scene.total === scene.x.length) {
        query = { rows: drawn.map((row) => scene.rows[row]) };
      }
      python.send({ action: "select", query, add });
    },
    listen(name, listener) {
      const isNew = watcher();
      isNew(python.get(name));
      cleanups.push(python.listen(() => isNew(python.get(name)) && listener()));
    },
    onClose: (cleanup) => cleanups.push(cleanup),
  };

  const history = !card.live && shell.payloads.includes("moved") ? pageHistory(card) : null;
  if (history) cleanups.push(python.overhear(history.hear));
  receive();
  const root = html("div", {
    // The last two keep MathJax from reading dollar signs in users' text.
    class: "ksil-widget tex2jax_ignore mathjax_ignore",
    tabindex: -1,
    "data-card": shell.id,
    "data-drawn": 0,
    "aria-busy": "true",
    onchange: () => repeating || python.release(),
    onpointerup: python.release,
    onpointerdown: (/** @type {PointerEvent} */ event) =>
      isTouch(event) && card.update({ hover: null }),
    onkeyup() {
      repeating = false;
      python.release();
    },
  });
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    repeating = event.repeat;
    if (event.key === "Escape" && !(event.target instanceof HTMLTextAreaElement)) card.select([]);
  };
  const made = addOns.map((make) => make(card));
  card.tabs.push(.../** @type {Tab[]} */ (made.filter(({ tab }) => tab)));
  const [layout, panels] = [layOut(card), made.filter(({ tab }) => !tab)];
  const [above, inFoot, below] = [
    panels.filter((each) => each.atTop),
    panels.filter((each) => each.inFoot),
    panels.filter((each) => !each.atTop && !each.inFoot),
  ].map((some) => some.map(({ element }) => element));
  const frame = chrome(card, root, python, inFoot, !layout.showsSelection);
  const [tip, meaning] = [tooltip(card, root), definition(root)];
  const report = shell.report && reportOf(shell.report, card);
  if (report) root.append(report.element);
  root.append(box("card", frame.top, above, layout.body, below, frame.bottom));
  root.append(tip.element, meaning.element);
  const isNew = watcher();
  const isBusy = () => python.awaitsResult() || python.get("_status").busy;

  function draw() {
    request = 0;
    if (!python.get("_result")?.frames) return; // closed in Python
    const keepFocus = holdFocus(root);
    receive();
    history?.update();
    controls.forEach((update) => update());
    frame.update();
    layout.draw(state);
    panels.forEach((panel) => panel.update());
    report?.update();
    tip.update();
    meaning.update();
    keepFocus();
    if (!isLaidOut(root)) return;
    const { result, scene, about } = state;
    if (isNew(result, scene, about.caption, layout.counts && state[layout.counts])) {
      root.dataset.drawn = String(Number(root.dataset.drawn) + 1);
    }
    assign(root, { "aria-busy": String(Boolean(isBusy())) });
  }

  const onNews = () => {
    if (isBusy()) assign(root, { "aria-busy": "true" });
    card.update();
  };
  cleanups.push(python.listen(onNews), shareKeys(root, python, onKey));
  host.append(root);
  card.update();
  return () => {
    cleanups.forEach((cleanup) => cleanup());
    cancelAnimationFrame(request);
    root.remove();
  };
}

/** Whether a plot knows its size, or else the card is on screen with none. @param {HTMLElement} root */
function isLaidOut(root) {
  if (root.querySelector(".ksil-plot:not(.ksil-track) > svg[width]:not([width='0'])")) return true;
  const plots = [...root.querySelectorAll(".ksil-plot")];
  return root.offsetWidth > 0 && plots.every((plot) => plot.closest("[hidden]"));
}

/** Make the function that decodes whichever payloads have changed. */
function receiver(/** @type {Channel} */ { get }, /** @type {State} */ state) {
  const isNewSelection = watcher();
  /** @type {string[]} */
  const parts = get("_shell").payloads;
  const changes = parts.map(watcher);
  return () => {
    const before = state.scene;
    state.status = get("_status");
    parts.forEach((name, at) => {
      if (!changes[at](get(`_${name}`))) return;
      Object.assign(
        state,
        { [name]: decode(get(`_${name}`)) },
        MOVING.includes(name) && { hover: null },
      );
    });
    if (before && get("_shell").grid) {
      if (before !== state.scene) Object.assign(state, carried(state, before));
    } else if (isNewSelection(state.marked, state.scene)) {
      const { drawn, count } = state.marked;
      Object.assign(state, { selected: mask(drawn, state.scene.x.length), selectedCount: count });
    }
  };
}

/** A saved page has no Python to keep the selection. @param {State} state @param {Scene} before */
function carried({ scene, selected, selectedCount }, before) {
  const kept = new Set((before.keys ?? before.rows).filter((_, row) => selected?.[row]));
  const keys = scene.keys ?? scene.rows;
  const rows = rowsWhere(keys.length, (row) => kept.has(keys[row]));
  const isWhole = scene.total === keys.length;
  return {
    selected: mask(rows, keys.length),
    selectedCount: isWhole ? rows.length : selectedCount,
  };
}

/** @param {number[] | Int32Array} rows @param {number} length @param {Uint8Array | null} [before] */
function mask(rows, length, before = null) {
  if (!rows.length) return before;
  const selected = before?.slice() ?? new Uint8Array(length);
  for (const row of rows) selected[row] = 1;
  return selected;
}
