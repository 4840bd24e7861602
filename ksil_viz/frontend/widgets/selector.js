import { box, button, fill, html, say } from "../lib/dom.js";
import { fixed, inLine, signed } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { explained } from "../lib/terms.js";
import { changeLine } from "../panels/change-line.js";
import { findingList } from "../panels/findings.js";
import { flowPanel } from "../panels/flow.js";
import { focusOf } from "../panels/focus.js";
import { kChart } from "../panels/k-chart.js";
import { levelButtons } from "../panels/levels.js";
import { mapPanel } from "../panels/map.js";
import { panel } from "../panels/panel.js";
import { compared } from "../panels/scores.js";
import { clusterSheet } from "../panels/sheet.js";
import { silhouettePlot } from "../panels/silhouette.js";
/** @import {LayOut} from "../card/widget.js" */
/** @import {Curve, SelectorResult} from "../lib/types.js" */

const KSIL_SETTINGS = ["sensitivity", "weighting", "alpha"];
/** @type {Record<string, [title: string, note: string]>} */
const CRITERIA = {
  evidence: ["share", "both lines should be high; the solid one counts borders"],
  wcss: ["sum of squares", "look for the bend"],
  calinski_harabasz: ["Calinski–Harabasz", "higher is better"],
  davies_bouldin: ["Davies–Bouldin", "lower is better"],
  stability: ["ARI between subsamples", "higher is better"],
};

/** @type {LayOut} */
export default (card) => {
  const chart = kChart(card, { pick: (k) => card.change({ n_clusters: k }) });
  const [flow, bands, points] = [flowPanel(card), silhouettePlot(card), mapPanel(card)];
  const [findings, sheet] = [findingList(card), clusterSheet(card)];
  const verdict = html("p", { class: "ksil-verdict", role: "status" });
  const [levels, changes] = [levelButtons(card), changeLine(card)];
  const widen = button("", () => card.change({ k_values: card.state.sweep.verdict?.wider }));
  const caveats = html("span", { class: "ksil-caveats" });
  const body = [
    box("banner", verdict, levels.element, widen),
    box(
      "panels wide-first short",
      panel(null, chart.element, card.control("criterion", true)),
      panel("How clusters split", flow.element),
    ),
    changes.element,
    box(
      "panels short",
      panel(
        html("span", {}, explained("Silhouettes")),
        bands.element,
        card.control("n_clusters", true),
      ),
      points.element,
    ),
    caveats,
    findings.element,
    sheet.element,
  ];

  return {
    body,
    counts: "sweep",
    showsSelection: true,
    draw({ result, sweep, scene, status, baseline }) {
      const { frames, k } = /** @type {SelectorResult} */ (result);
      for (const name of KSIL_SETTINGS) {
        const control = verdict.closest(".ksil-card")?.querySelector(`[data-setting="${name}"]`);
        control?.toggleAttribute("hidden", card.get("clusterer") !== "k-sil");
      }
      const criterion = card.get("criterion");
      const [title, ...notes] = CRITERIA[criterion] ?? ["mean silhouette", ...sweep.notes];
      /** @type {Record<string, Curve | Curve[]>} */
      const own = { ...sweep.criteria, evidence: sweep.evidence, composite: sweep.curves };
      const curves = [own[criterion] ?? []].flat();
      const advice = { recommended: sweep.verdict?.best, levels: sweep.verdict?.levels };
      chart.update({
        ks: sweep.ks,
        curves,
        title,
        notes,
        chosen: k,
        truth: sweep.truth,
        ...advice,
      });
      levels.update(sweep.verdict?.levels ?? [], k);

      const waiting = status.stopped ? "Stopped early." : "Working…";
      const said = sweep.verdict?.text ?? waiting;
      const reason = said.slice(0, said.indexOf(".") + 1); // later sentences may name a column
      if (verdict.textContent !== said) fill(verdict, explained(reason), said.slice(reason.length));
      const wider = sweep.verdict?.wider ?? [];
      widen.hidden = !card.live || !wider.length;
      say(
        widen,
        wider[0] < sweep.ks[0] ? `Try from k = ${wider[0]}` : `Try up to k = ${wider.at(-1)}`,
      );
      flow.update(sweep.flows, sweep.done ? "This needs two k or more, up to 30." : waiting);

      const frame = frameAt(frames, 0);
      const averages = compared(frame, baseline).map(
        ({ name, value, gain, note }) =>
          `${name} ${fixed(value)}${gain === undefined ? "" : ` (${signed(gain)} ${note})`}`,
      );
      const rows = scene.preview ? "preview" : "all rows";
      const others = inLine(frame.caveats.filter(({ kind }) => kind !== "dropped")); // the notes say that
      const scores = `k = ${k}, ${rows}: ${averages.join(", ")}. ${others}`;
      if (caveats.textContent !== scores) fill(caveats, explained(scores));
      bands.update({ frames, focus: focusOf(card) });
      points.update(frames);
      changes.update();
      findings.update();
      sheet.update();
    },
  };
};
