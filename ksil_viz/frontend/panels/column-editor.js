// One column's entry of the plan: its role, its kind, its label, and what each value stands for.
import { box, button, html } from "../lib/dom.js";
import { counted } from "../lib/format.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card} from "../lib/card-types.js" */
/** @import {ColumnLine, Value} from "../lib/types.js" */

/** @type {Record<string, string>} */
const ROLES = {
  cluster: "cluster on it",
  describe: "only describe",
  id: "identifier",
  weight: "sampling weight",
  ignore: "ignore",
};

/**
 * Change some columns' entries, and hold the keys that are `kept` as they now are.
 * @param {Card} card @param {(number | null)[]} numbers @param {Record<string, unknown>} values
 * @param {string[]} [kept]
 */
export function replan(card, numbers, values, kept = []) {
  card.send({ action: "replan", numbers: numbers.filter((each) => each !== null), values, kept });
}

/** @param {string} title @param {Child} control */
const field = (title, control) => html("label", {}, html("span", {}, title), control);

/** @param {Card} card @param {ColumnLine} line */
export function columnEditor(card, { number, alike, values, entry: given }) {
  const [entry, { roles = [], kinds = [] }] = [given ?? {}, card.state.columns ?? {}];
  const together = html("input", {
    ...{ type: "checkbox", name: "alike", checked: !card.look.alone, "data-key": "alike" },
    onchange: () => card.remember({ alone: !together.checked }),
  });
  const setOwn = (/** @type {Record<string, unknown>} */ keys) => replan(card, [number], keys);
  const setAll = (/** @type {Record<string, unknown>} */ keys) =>
    replan(card, [number, ...(together.checked ? alike : [])], keys);

  /** @param {string} key @param {string[]} options @param {typeof setOwn} set */
  function menu(key, options, set) {
    const onchange = () => set({ [key]: select.value });
    const option = (/** @type {string} */ value) =>
      html("option", { value, selected: value === entry[key] }, ROLES[value] ?? value);
    const select = html("select", { name: key, "data-key": key, onchange }, options.map(option));
    return select;
  }

  /** @param {string} key @param {string} type @param {typeof setOwn} set */
  function input(key, type, set, placeholder = "") {
    const read = () => (type === "number" ? typed.valueAsNumber : typed.value) || null;
    const onchange = () => set({ [key]: read() });
    const about = { name: key, "data-key": key, value: entry[key], placeholder };
    const typed = html("input", { ...about, type, onchange });
    return typed;
  }

  const also = `Also change ${counted(alike.length, "other column")} with these values`;
  const keys = box(
    "entry",
    field("Role", menu("role", roles, setOwn)),
    field("Kind", menu("kind", kinds, setAll)),
    "period" in entry && field("Period", input("period", "number", setAll)),
    "separator" in entry && field("Separator", input("separator", "text", setAll)),
    field("Label", input("label", "text", setOwn, "A short name")),
    box("hint", entry.reason),
    alike.length > 0 && html("label", {}, together, also),
  );
  return box("column-editor", keys, valueList(values, entry, setAll));
}

/**
 * @param {Value[]} values @param {Record<string, any>} entry
 * @param {(keys: Record<string, unknown>) => void} set
 */
function valueList(values, { kind, missing, order }, set) {
  /** @type {Value["value"][] | undefined} */
  const steps = kind === "scale" ? order : undefined;
  const but = (/** @type {unknown[]} */ all, /** @type {unknown} */ one) =>
    all.filter((each) => each !== one);

  function mark(/** @type {Value} */ { value, missing: was }) {
    const ordered = steps && { kind, order: was ? [...steps, value] : but(steps, value) };
    set({ missing: was ? but(missing, value) : [...missing, value], ...ordered });
  }

  /** @param {Value} each @param {-1 | 1} way */
  function mover({ value, text }, way) {
    const to = (steps?.indexOf(value) ?? -1) + way;
    if (!steps?.includes(value)) return html("span");
    const move = () => set({ kind, order: steps.toSpliced(to - way, 1).toSpliced(to, 0, value) });
    const name = `Move ${text} ${way < 0 ? "up" : "down"}`;
    const about = { "aria-label": name, title: name, "data-key": name };
    return button(way < 0 ? "↑" : "↓", move, { ...about, disabled: !(to in steps) });
  }

  const lines = values.map((each) =>
    html(
      "li",
      { "data-missing": each.missing },
      html("span", { title: each.text }, each.text),
      html("i", { title: each.became }, each.became && `→ ${each.became}`),
      html(
        "label",
        {},
        html("input", {
          ...{ type: "checkbox", name: "missing", checked: each.missing },
          ...{ "aria-label": `${each.text} means no answer`, "data-key": `missing ${each.text}` },
          onchange: () => mark(each),
        }),
        "no answer",
      ),
      steps && [mover(each, -1), mover(each, 1)],
    ),
  );
  return html("ul", { "aria-label": steps ? "Steps, from low to high" : "Values" }, lines);
}
