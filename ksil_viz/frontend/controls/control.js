// A setting's control, built from the declaration that Python sends.
import { assign, box, html } from "../lib/dom.js";
import { isTouch } from "../lib/pointer.js";
import { explained } from "../lib/terms.js";
import { advance, columns, number, select, start, tabs, toggle } from "./choices.js";
import { objective, slider, span } from "./sliders.js";
import { trackOf } from "./tracks.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Control} from "../lib/types.js" */

/**
 * What a control knows of its setting. In a saved page, `grid` lists the values that have results.
 * @typedef {{card: Card, spec: () => Control, value: () => any,
 *   set: (value: unknown, midway?: boolean) => void, grid: any[] | undefined}} Binding
 * @typedef {{input: HTMLElement, beside?: HTMLElement[], update: () => void}} Parts
 */

/** @type {Record<string, (binding: Binding) => Parts>} */
const KINDS = { advance, columns, number, objective, select, slider, span, start, tabs, toggle };

/** @param {Card} card @param {string} name @param {boolean} compact on one line, without a hint */
export function makeControl(card, name, compact) {
  const spec = () => card.state.about.controls[name];
  const grid = card.shell.grid?.[name];
  const value = () => card.get(name);
  /** @type {Binding["set"]} */
  const set = (next, midway) =>
    card.change({ ...spec().presets[String(next)], [name]: next }, midway);
  const { kind, label, hint, page_only: pageOnly, presets } = spec();
  const { input, beside = [], update } = KINDS[kind]({ card, spec, value, set, grid });
  const reached = Object.values(presets).filter(card.canShow);
  const isStuck = Object.keys(presets).length > 0 && reached.length < 2;
  const off = !card.live && (pageOnly ? isStuck : (grid ?? []).length < 2);
  const onclick = (/** @type {PointerEvent & {target: Element}} */ event) => {
    const asksMeaning = isTouch(event) && event.target.closest("[data-term]");
    if (kind === "toggle" && !asksMeaning) input.click();
  };
  const track = trackOf(card, name);
  const title = html("span", { class: "ksil-label", onclick }, explained(label));
  const element = html(
    "fieldset",
    {
      class: `ksil-control ksil-control-${kind}${compact ? " ksil-compact" : ""}`,
      "data-setting": name,
      title: off ? `${hint}. Off in a saved page: it needs Python.` : hint,
      disabled: off,
    },
    box("control-head", title, track?.beside, beside),
    track?.element,
    input,
    !compact && box("hint", hint),
  );
  if (input.matches("input, select, button")) {
    assign(input, { name, "aria-label": label, "aria-description": hint });
  } else {
    assign(input, { role: "group", "aria-label": label });
  }
  // A menu of one, such as the axes of the user's own embedding, offers no choice.
  element.hidden = compact && kind === "select" && spec().options.length < 2;
  return { element, update: () => (update(), track?.update()) };
}
