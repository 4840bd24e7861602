import { button, html, once, refill, say, watcher } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { giveName, splitCluster } from "./clusters.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Finding, Frames} from "../lib/types.js" */

const EXCLUDABLE = ["far", "single", "tiny", "filled"];
const LEAVABLE = ["value", "unrelated"];

/** What can be done about a finding, with its label. @param {Card} card @param {Finding} finding */
function remedy(card, { kind, columns, halves, divides }, /** @type {() => void} */ select) {
  const { names } = /** @type {Frames} */ (card.state.result.frames);
  const features = card.get("features") ?? [];
  if (EXCLUDABLE.includes(kind)) {
    return { label: "Exclude them", act: () => (select(), card.send({ action: "exclude" })) };
  }
  if (divides !== null) return { label: "Split it", act: () => splitCluster(card, divides) };
  if (halves.length && names.length > 2) {
    const text = halves
      .map((cluster) => names[cluster])
      .join(" + ")
      .slice(0, 200);
    return { label: "Merge them", act: () => giveName(card, halves, text) };
  }
  if (LEAVABLE.includes(kind) && features.length > 1 && features.includes(columns[0])) {
    const others = features.filter((/** @type {unknown} */ each) => each !== columns[0]);
    return { label: "Leave it out", act: () => card.change({ features: others }) };
  }
  return null;
}

/**
 * The findings, each with a way to its rows and to a remedy.
 * @param {Card} card @param {{unfolded?: number, onPick?: () => void}} [options]
 */
export function findingList(card, { unfolded = 1, onPick } = {}) {
  const list = html("ul");
  const fold = () => card.remember({ findings: !card.look.findings });
  const more = button("", fold, { class: "ksil-link" });
  const element = html("section", { class: "ksil-findings", "aria-label": "Findings" }, list, more);
  const isNew = watcher();

  /** @param {Finding} finding @param {number} at */
  const item = (finding, at) => {
    const [text, { count, drawn }] = [finding.text, finding.rows];
    const select = () => card.select(drawn, { query: { group: { finding: text } } });
    const offered = card.live && remedy(card, finding, select);
    const link = (/** @type {string} */ label, /** @type {() => void} */ act) =>
      button(label, once(act), { class: "ksil-link", "data-key": `${at} ${label}` });
    return html(
      "li",
      { "data-finding": finding.kind },
      `${text} `,
      count > 0 && link(`Show ${counted(count, "row")}`, () => (select(), onPick?.())),
      offered && link(offered.label, offered.act),
    );
  };

  function update() {
    const { findings } = card.state.descriptions;
    const open = Boolean(card.look.findings);
    if (!isNew(findings, open)) return;
    // The last ones stay, faintly, so that nothing jumps while a slider moves.
    element.inert = !findings.length;
    if (!findings.length && list.childElementCount) return;
    refill(list, findings.slice(0, open ? Infinity : unfolded).map(item));
    more.hidden = findings.length <= unfolded;
    say(more, open ? "Fewer" : counted(findings.length - unfolded, "more finding"));
  }
  return { element, update };
}
