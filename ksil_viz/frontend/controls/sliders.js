import { assign, box, button, html, say } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { clamp, range } from "../lib/scale.js";
/** @import {Binding, Parts} from "./control.js" */

/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/**
 * A range input. In a saved page it snaps to the values that have results, and a pointer snaps to
 * the stops that Python works out ahead.
 * @param {Binding} binding
 */
function track({ spec, grid, set }) {
  const { min, max, step, extra } = spec();
  const input = html("input", { type: "range", min, max, step });
  const stops = grid?.filter((value) => typeof value === "number").sort((a, b) => a - b);
  let [current, stride] = [min, 0];
  const nearest = (/** @type {number} */ value) =>
    stops?.reduce((a, b) => (Math.abs(b - value) < Math.abs(a - value) ? b : a), stops[0]) ??
    (stride ? Math.round(value / stride) * stride : value);
  assign(input, { onpointerdown: () => (stride = extra.stride), onchange: () => (stride = 0) });
  input.addEventListener("input", () => set((current = nearest(input.valueAsNumber)), true));
  input.addEventListener("keydown", (event) => {
    stride = 0;
    if (!stops || !(event.key in KEY_STEPS)) return;
    event.preventDefault();
    set(stops[clamp(stops.indexOf(nearest(current)) + KEY_STEPS[event.key], 0, stops.length - 1)]);
  });
  /** @param {number} value @param {string} said */
  const show = (value, said) => {
    current = value;
    // A value set in Python may lie beyond the slider's usual end.
    const top = Math.max(Number(input.max), value, ...(stops ?? []));
    assign(input, { max: top, "aria-valuetext": said });
    input.value = String(value);
    input.style.setProperty("--ksil-filled", `${(100 * (value - min)) / (top - min)}%`);
  };
  return { input, show };
}

/** @param {Binding} binding @returns {Parts} */
export function slider(binding) {
  const { card, spec, value, set } = binding;
  const { auto: hasAuto, share } = spec().extra;
  // JSON cannot tell the share 1.0 from a count of one row.
  /** @type {Binding["set"]} */
  const asShare = (next, midway) => set(next === 1 ? card.state.scene.total : next, midway);
  const { input, show } = track(share ? { ...binding, set: asShare } : binding);
  const readout = html("output");
  const small = { class: "ksil-button ksil-small", disabled: !card.live };
  const auto = hasAuto ? [button("auto", () => set("auto"), small)] : [];
  const update = () => {
    const now = value();
    if (now === "auto" && !share) return say(readout, "…"); // the search will move the slider
    const shown = share && (now === "auto" || now > 1) ? card.state.result.share : now;
    const said = share ? percent(shown) : count(Number(now.toFixed(2)));
    readout.textContent = said;
    if (share) assign(auto[0], { "aria-pressed": String(now === "auto") });
    show(shown, said);
  };
  return { input, beside: [...auto, readout], update };
}

/** From macro to micro. The menu beside it names the same choice. @param {Binding} binding */
export function objective(binding) {
  const { card, value, grid } = binding;
  const nameOf = (/** @type {number} */ alpha) => ["macro", "micro"][alpha] ?? "convex";
  const set = (/** @type {any} */ alpha, midway = false) =>
    card.change({ alpha, silhouette_objective: nameOf(alpha) }, midway);
  const { input, show } = track({ ...binding, set });
  const stops = [0, 0.5, 1];
  const options = stops.map((alpha) =>
    html("option", { value: nameOf(alpha), disabled: grid && !grid.includes(alpha) }),
  );
  const onchange = () => set(stops[menu.selectedIndex]);
  const attributes = { name: "silhouette_objective", "aria-label": "Objective by name", onchange };
  const menu = html("select", attributes, options);
  const update = () => {
    const name = nameOf(value());
    const labels = [
      "macro",
      name === "convex" ? `convex ${value().toFixed(2)}` : "convex",
      "micro",
    ];
    options.forEach((option, at) => option.text !== labels[at] && (option.text = labels[at]));
    menu.value = name;
    show(value(), menu.selectedOptions[0].text);
  };
  return { input, beside: [menu], update };
}

/** The lowest and the highest k. @param {Binding} binding @returns {Parts} */
export function span({ spec, value, set }) {
  const { name, min } = spec();
  const ends = ["lowest", "highest"].map((end) =>
    html("input", { type: "number", name, min, max: 1000, "aria-label": `The ${end} k`, onchange }),
  );
  let shown = "";
  const read = () => ends.map((end) => clamp(Math.round(end.valueAsNumber || min), min, 1000));
  const commit = (/** @type {number[]} */ [low, high]) => {
    shown = "";
    set(range(Math.abs(high - low) + 1).map((at) => Math.min(low, high) + at));
  };
  // Ends that cross are on their way to a new range, so they wait until the person leaves.
  function onchange() {
    if (read()[0] <= read()[1]) commit(read());
  }
  const input = assign(box("row", ends[0], "to", ends[1]), {
    onfocusout(/** @type {FocusEvent} */ { relatedTarget }) {
      if (read()[0] > read()[1] && !ends.some((end) => end === relatedTarget)) commit(read());
    },
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => key === "Enter" && commit(read()),
  });
  const update = () => {
    if (shown === String(value())) return; // leave alone what is being typed
    shown = String(value());
    [ends[0].value, ends[1].value] = [value()[0], value().at(-1)];
  };
  return { input, update };
}
