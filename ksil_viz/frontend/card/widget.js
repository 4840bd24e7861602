// The shell that every widget shares: state, one draw an animation frame, and the card around it.
import { decode } from "../lib/codec.js";
import { box, html, watcher } from "../lib/dom.js";
import { makeControl } from "../controls/control.js";
import { chrome } from "./chrome.js";
import { driveSteps } from "./steps.js";
import { tooltip } from "./tooltip.js";
/** @import {Card, Model, State} from "../lib/types.js" */

/** @typedef {{body: HTMLElement[], draw: (state: State) => void, countsLater?: boolean}} Layout */

const SHOWN_TRAITS = ["_card", "_scene", "_result", "_later", "_marked", "_progress", "error"];

/** Make an anywidget from a function that lays out panels. @param {(card: Card) => Layout} layOut */
export function widget(layOut) {
  return {
    initialize: (/** @type {{model: Model}} */ { model }) => driveSteps(model),
    render: (/** @type {{model: Model, el: HTMLElement}} */ { model, el }) =>
      mount(model, el, layOut),
  };
}

/** @param {Model} model @param {HTMLElement} host @param {(card: Card) => Layout} layOut */
function mount(model, host, layOut) {
  /** @type {(() => void)[]} */
  const cleanups = [];
  /** @type {(() => void)[]} */
  const controls = [];
  const state = /** @type {State} */ ({ hover: null });
  const receive = receiver(model, state);
  let request = 0;

  /** @type {Card} */
  const card = {
    model,
    state,
    live: !model.get("_card").grid,
    update(patch) {
      Object.assign(state, patch);
      request ||= requestAnimationFrame(draw);
    },
    change(settings) {
      for (const [name, value] of Object.entries(settings)) model.set(name, value);
      model.save_changes();
      card.update();
    },
    control(name, compact = false) {
      const { element, update } = makeControl(card, name, compact);
      controls.push(update);
      return element;
    },
    select(rows, query) {
      const drawn = [...rows];
      const complete = state.scene.total === state.scene.x.length;
      card.update({ marked: mask(drawn, state.scene.x.length), markedCount: drawn.length });
      model.send({ select: complete || !query ? { drawn } : query });
    },
    listen(name, listener) {
      model.on(`change:${name}`, listener);
      cleanups.push(() => model.off(`change:${name}`, listener));
    },
    onClose: (cleanup) => cleanups.push(cleanup),
  };

  receive();
  const root = html("div", {
    "data-lm-suppress-shortcuts": "true",
    // The last two keep MathJax from reading dollar signs in users' text.
    class: "ksil-widget tex2jax_ignore mathjax_ignore",
    "data-drawn": 0,
    // Jupyter would take the keys: arrows would do nothing, and "b" would insert a cell. Notebook 7
    // hears them before we do, and heeds the mark only on the focused element itself.
    onfocusin: (/** @type {{target: Element}} */ { target }) =>
      target.setAttribute("data-lm-suppress-shortcuts", "true"),
    onkeydown(/** @type {KeyboardEvent} */ event) {
      event.stopPropagation();
      if (event.key === "Escape") card.select([]);
    },
  });
  const [layout, frame, tip] = [layOut(card), chrome(card, root), tooltip(card, root)];
  root.append(box("card", frame.top, layout.body, frame.bottom), tip.element);
  const isNew = watcher();

  function draw() {
    request = 0;
    if (!model.get("_result").frames) return; // closed in Python
    receive();
    controls.forEach((update) => update());
    frame.update();
    layout.draw(state);
    tip.update();
    const measured = root.querySelector(".ksil-plot > svg[width]:not([width='0'])");
    if (measured && isNew(state.result, layout.countsLater && state.later)) {
      root.dataset.drawn = String(Number(root.dataset.drawn) + 1);
    }
  }

  for (const name of [...SHOWN_TRAITS, ...Object.keys(model.get("_card").controls)]) {
    card.listen(name, () => card.update());
  }
  host.append(root);
  card.update();
  return () => {
    cleanups.forEach((cleanup) => cleanup());
    cancelAnimationFrame(request);
    root.remove();
  };
}

/** Make the function that decodes whichever payloads have changed. */
function receiver(/** @type {Model} */ model, /** @type {State} */ state) {
  const [scene, result, later, marked] = [watcher(), watcher(), watcher(), watcher()];
  return () => {
    if (scene(model.get("_scene"))) state.scene = decode(model.get("_scene"));
    if (later(model.get("_later"))) state.later = decode(model.get("_later"));
    if (result(model.get("_result"))) {
      Object.assign(state, { result: decode(model.get("_result")), hover: null });
    }
    if (marked(model.get("_marked"), state.scene)) {
      const { drawn, count } = decode(model.get("_marked"));
      Object.assign(state, { marked: mask(drawn, state.scene.x.length), markedCount: count });
    }
  };
}

/** @param {number[] | Int32Array} rows @param {number} length */
function mask(rows, length) {
  if (!rows.length) return null;
  const marked = new Uint8Array(length);
  for (const row of rows) marked[row] = 1;
  return marked;
}
