import { box, button, fill, html, icon, refill, watcher } from "../lib/dom.js";
/** @import {Binding, Parts} from "./control.js" */

const SHUFFLE = "M13.5 8a5.5 5.5 0 1 1-1.7-4M12.2 1v3.3H9";
const SEVERAL = "auto";
const SEEDS = 2 ** 32;

/** @param {Binding} binding @returns {Parts} */
export function select({ card, spec, value, set, grid }) {
  const isNew = watcher();
  const onchange = () => {
    set(spec().options[input.selectedIndex][0]);
    isNew(); // show the setting again even if Python refuses this value
  };
  const input = html("select", { onchange });
  const update = () => {
    const { options, extra, presets } = spec();
    const at = options.findIndex(([each]) => each === value());
    if (!isNew(JSON.stringify(options), at, at < 0 && value())) return;
    const listed = options.map(([each, label]) => {
      const disabled = grid ? !grid.includes(each) : !card.canShow(presets[each] ?? {});
      return html("option", { value: String(each ?? ""), disabled }, label);
    });
    fill(
      input,
      listed,
      at < 0 && html("option", { disabled: true }, extra.other ?? String(value())),
    );
    input.selectedIndex = at < 0 ? options.length : at;
  };
  return { input, update };
}

/** One start by its method, or the best of several. @param {Binding} binding @returns {Parts} */
export function start({ card, spec, value, grid }) {
  const { options, ...rest } = spec();
  return select({
    card,
    grid,
    spec: () => ({ ...rest, options: [[SEVERAL, "best of several"], ...options] }),
    value: () => (card.get("n_init") === 1 ? value() : SEVERAL),
    set: (next) => card.change(next === SEVERAL ? { n_init: "auto" } : { init_method: next }),
  });
}

/** A few options, side by side. @param {Binding} binding @returns {Parts} */
export function tabs({ spec, value, set }) {
  const { name, options } = spec();
  const buttons = options.map(([each, label]) =>
    button(label, () => set(each), { name, value: each }),
  );
  const update = () =>
    buttons.forEach((each, at) => (each.ariaPressed = String(options[at][0] === value())));
  return { input: box("tabs", buttons), update };
}

/** @param {Binding} binding @returns {Parts} */
export function toggle({ value, set }) {
  const input = html("input", { type: "checkbox", onchange: () => set(input.checked) });
  return { input, update: () => (input.checked = value()) };
}

/** @param {Binding} binding @returns {Parts} */
export function number({ value, set }) {
  const isNew = watcher();
  const onchange = () => {
    // JSON cannot tell the share 1.0 from a count of one row, and only the share makes sense.
    set(input.value === "" || input.valueAsNumber === 1 ? -1 : input.valueAsNumber);
    isNew(); // show the setting again even if Python refuses this value
  };
  const input = html("input", { type: "number", step: "any", onchange });
  return { input, update: () => isNew(value()) && (input.value = value()) };
}

/** A button that moves a seed on. @param {Binding} binding @returns {Parts} */
export function advance({ card, spec, value, set, grid }) {
  const { stride } = spec().extra;
  const next = () =>
    grid?.[(grid.indexOf(value()) + 1) % grid.length] ??
    (value() + (stride ? card.get(stride) : 1)) % SEEDS;
  const seed = html("span");
  const input = fill(
    button(null, () => set(next())),
    icon(SHUFFLE),
    seed,
  );
  return { input, update: () => (seed.textContent = `seed ${value()}`) };
}

/** A switch for each column. @param {Binding} binding @returns {Parts} */
export function columns({ spec, value, set }) {
  const input = box("chips");
  const isNew = watcher();
  const update = () => {
    const { name, options } = spec();
    if (!isNew(JSON.stringify([options, value()]))) return;
    const every = options.map(([each]) => each);
    const chosen = value() ?? every;
    const chips = options.map(([column, label], at) => {
      const checked = chosen.includes(column);
      const onchange = () =>
        set(
          checked ? chosen.filter((/** @type {unknown} */ c) => c !== column) : [...chosen, column],
        );
      const attributes = {
        type: "checkbox",
        name,
        value: label,
        checked,
        onchange,
        "data-key": at,
      };
      // Long names often differ only at the end, so that part is never cut.
      const letters = [...label];
      const parts = letters.length > 28 ? [letters.slice(0, -10), letters.slice(-10)] : [letters];
      const text = html(
        "span",
        {},
        parts.map((part) => html("span", {}, part.join(""))),
      );
      return html("label", { title: label }, html("input", attributes), text);
    });
    refill(input, chips, !chips.length && "Too many to list; choose them with features=.");
  };
  return { input, update };
}
