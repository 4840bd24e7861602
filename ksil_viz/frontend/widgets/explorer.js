import { widget } from "../card/widget.js";
import { box, html } from "../lib/dom.js";
import { frameAt, objectiveOf } from "../lib/frames.js";
import { kChart } from "../panels/k-chart.js";
import { panel } from "../panels/panel.js";
import { scatterPlot } from "../panels/scatter.js";
import { scores } from "../panels/scores.js";
import { silhouettePlot } from "../panels/silhouette.js";
import { timeline } from "../panels/timeline.js";

export default widget((card) => {
  const [numbers, bands, points, time] = [
    scores(),
    silhouettePlot(card),
    scatterPlot(card),
    timeline(card),
  ];
  const curve = kChart(card, (k) => card.change({ n_clusters: k }), true);
  const curveNote = html("div", { class: "ksil-hint ksil-corner" });
  const axes = ["x", "y", "color_by"].map((name) => card.control(name, true));
  return {
    body: [
      box("summary", numbers.element, box("mini", curve.element, curveNote)),
      box(
        "panels",
        panel("Silhouettes", bands.element),
        panel("Centroids", points.element, ...axes),
      ),
      time.element,
    ],
    draw({ result: { frames, alpha, kmeans }, later }) {
      const position = time.update([{ name: "K-Sil", frames }], alpha);
      const frame = frameAt(frames, position);
      const shown = Object.entries({ micro: 1, macro: 0, objective: alpha }).map(
        ([name, share]) => {
          const value = objectiveOf(frame, share);
          return { name, value, gain: value - objectiveOf(kmeans, share), note: "vs k-means" };
        },
      );
      numbers.update(shown, frames.caveats);
      bands.update({ frames, position });
      points.update({ frames, position, colorBy: card.model.get("color_by") });
      curve.update({ ks: later.ks, curves: later.curves, title: "", chosen: frames.names.length });
      if (curveNote.textContent !== later.note) curveNote.textContent = later.note;
    },
  };
});
