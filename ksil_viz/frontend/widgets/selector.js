import { widget } from "../card/widget.js";
import { box, button, html } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { flowPanel } from "../panels/flow.js";
import { kChart } from "../panels/k-chart.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { silhouettePlot } from "../panels/silhouette.js";

const KSIL_SETTINGS = ["sensitivity", "weighting", "alpha"];
/** @type {Record<string, [title: string, note: string]>} */
const CRITERIA = {
  wcss: ["sum of squares", "look for the bend"],
  calinski_harabasz: ["Calinski–Harabasz", "higher is better"],
  davies_bouldin: ["Davies–Bouldin", "lower is better"],
  stability: ["ARI between subsamples", "higher is better"],
};

export default widget((card) => {
  const { model } = card;
  const chart = kChart(card, (k) => card.change({ n_clusters: k }));
  const [flow, bands, points] = [flowPanel(card), silhouettePlot(card), scatterPlot(card)];
  const verdict = html("p", { class: "ksil-verdict", role: "status" });
  const progress = html("progress", { "aria-label": "Sweep" });
  const stop = button("Stop", () =>
    model.send({ action: card.state.later.stopped ? "resume" : "stop" }),
  );
  const working = box("row", progress, stop);
  const [heading, caveats] = [html("span"), html("span", { class: "ksil-caveats" })];
  const axes = ["x", "y"].map((name) => card.control(name, true));
  const body = [
    box("banner", verdict, working),
    box(
      "panels wide-first short",
      panel(null, chart.element, card.control("criterion", true)),
      panel("How clusters split", flow.element),
    ),
    box(
      "panels short",
      panel(heading, bands.element, card.control("n_clusters", true)),
      panel("Rows", points.element, ...axes),
    ),
    caveats,
  ];
  /** @param {Element} element @param {string} words */
  const say = (element, words) => element.textContent !== words && (element.textContent = words);

  return {
    body,
    countsLater: true,
    draw({ result: { frames, k }, later }) {
      for (const name of KSIL_SETTINGS) {
        const control = verdict.closest(".ksil-card")?.querySelector(`[data-setting="${name}"]`);
        control?.toggleAttribute("hidden", model.get("clusterer") !== "k-sil");
      }
      const waiting = later.stopped ? "Stopped early." : "Working…";
      say(
        verdict,
        later.verdict || `${waiting} ${later.curves.length ? "The curves so far are below." : ""}`,
      );
      say(stop, later.stopped ? "Resume" : "Stop");
      working.hidden = later.fraction === 1;
      progress.value = later.fraction;

      const criterion = model.get("criterion");
      const [title, note] = CRITERIA[criterion] ?? ["mean silhouette", later.note];
      const other = [later.criteria[criterion] ?? []].flat();
      const curves = criterion in CRITERIA ? other : later.curves;
      chart.update({ ks: later.ks, curves, title, note, chosen: k, truth: later.truth });
      flow.update(
        later.flows,
        k,
        later.fraction === 1 ? "This needs two k or more, up to 30." : waiting,
      );

      const { micro, macro } = frameAt(frames, 0);
      say(heading, `k = ${k}, all rows: micro ${fixed(micro)}, macro ${fixed(macro)}`);
      say(
        caveats,
        frames.caveats
          .filter((/** @type {string} */ text) => !text.endsWith("missing values"))
          .join(" · "),
      );
      bands.update({ frames });
      points.update({ frames });
    },
  };
});
