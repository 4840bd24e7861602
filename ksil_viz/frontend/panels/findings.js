import { box, button, html, refill, watcher } from "../lib/dom.js";
import { counted, fixed, inLine } from "../lib/format.js";
/** @import {Card, Diagnosis, Labeling} from "../lib/types.js" */

const UNFOLDED = 2;

/** The findings. A click selects a finding's rows. @param {Card} card @param {() => void} onPick */
export function findingList(card, onPick) {
  const [first, rest, summary] = [html("ul"), html("ul"), html("summary")];
  const more = html("details", {}, summary, rest);
  const element = html(
    "section",
    { class: "ksil-findings", "aria-label": "Findings" },
    first,
    more,
  );
  const isNew = watcher();
  /** @param {Diagnosis["findings"][number]} finding @param {number} at */
  const item = ({ text, count, drawn }, at) => {
    const pick = () => {
      card.select(drawn, { query: { group: { finding: at } } });
      onPick();
    };
    const label = html("span", {}, text, " ", html("em", {}, `Show ${counted(count, "row")}`));
    return html(
      "li",
      {},
      count ? button(label, pick, { "data-key": at }) : box("plain-finding", text),
    );
  };
  /** @param {Diagnosis} diagnosis */
  function update({ findings }) {
    if (!isNew(findings)) return;
    const items = findings.map(item);
    refill(first, items.slice(0, UNFOLDED));
    refill(rest, items.slice(UNFOLDED));
    more.hidden = items.length <= UNFOLDED;
    summary.textContent = counted(items.length - UNFOLDED, "more finding");
  }
  return { element, update };
}

/** Several labelings' scores side by side. A click switches to one. @param {Card} card */
export function labelingList(card) {
  const element = box("labelings");
  const isNew = watcher();
  /** @param {Labeling[]} all */
  function update(all) {
    const [chosen, { options }] = [card.get("labeling"), card.state.about.controls.labeling];
    if (!isNew(all, chosen)) return;
    element.hidden = options.length < 2;
    const tiles = options.map(([value, name], at) => {
      // A preview has only the labeling that is shown.
      const {
        k,
        micro = NaN,
        macro = NaN,
        caveats = [],
      } = all.find((each) => each.name === name) ?? {};
      const label = html(
        "span",
        {},
        html("b", {}, name),
        ` micro ${fixed(micro)} · macro ${fixed(macro)}`,
        box("hint", inLine([{ text: k ? counted(k, "cluster") : "…" }, ...caveats])),
      );
      const attributes = { "aria-pressed": String(value === chosen), "data-key": at };
      return button(label, () => card.change({ labeling: value, cluster: null }), attributes);
    });
    refill(element, tiles);
  }
  return { element, update };
}
