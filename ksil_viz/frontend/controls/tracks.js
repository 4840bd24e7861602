// What a control would do, drawn on the control itself once Python has worked it out.
import { assign, button, fill, say, svg, watcher } from "../lib/dom.js";
import { count, fixed, textWidth } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { extent, linear, pathThrough } from "../lib/scale.js";
import { line, surface, text } from "../lib/surface.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Scale} from "../lib/scale.js" */
/** @import {Stop, Track} from "../lib/types.js" */

/** @typedef {{element: HTMLElement, beside?: HTMLElement, update: () => void}} Drawing */

const THUMB = 7.5; // half a slider's thumb, which is how far its ends lie inside its box
const LEAST_RANGE = 0.004; // of the objective, so that a trifle does not look like a hill
const CURVE_POINTS = 24;
const SAME_ON_SAMPLE = "no change on a sample"; // the fit to all rows may still change

/** Group stops into runs, each of which begins where a test holds. @param {Stop[]} stops */
function runsOf(stops, /** @type {(stop: Stop, before: Stop) => boolean} */ begins) {
  /** @type {Stop[][]} */
  const runs = [];
  stops.forEach((stop, at) => {
    if (at === 0 || begins(stop, stops[at - 1])) runs.push([]);
    runs[runs.length - 1].push(stop);
  });
  return runs;
}

/** The stop with the highest objective: of equals, the lowest with this weighting. @param {Stop[]} stops */
function bestOf(stops, /** @type {string} */ weighting) {
  const top = Math.max(...stops.map(({ objective }) => objective));
  const equals = stops.filter(({ objective }) => objective > top - 1e-9);
  return equals.find((stop) => stop.weighting === weighting) ?? equals[0];
}

/** A label in the middle of a stretch, if it fits. @param {string} words @param {number[]} between */
function within(words, [left, right], /** @type {number} */ y) {
  return (
    textWidth(words) * 0.85 < right - left && text(words, (left + right) / 2, y, "note middle halo")
  );
}

/**
 * A drawing that follows its box, and is made again when its sources change.
 * @param {Card} card @param {string} title @param {() => unknown[]} sources
 * @param {(width: number, height: number) => (SVGElement | false)[]} draw
 */
function drawing(card, title, sources, draw) {
  const [marks, isNew] = [svg("g"), watcher()];
  const area = surface(card, "track", "", marks);
  assign(area.element, { "aria-hidden": "true", role: null, "aria-label": null, title });
  const update = () =>
    area.width && isNew(area.width, ...sources()) && fill(marks, draw(area.width, area.height));
  return { element: area.element, update };
}

/** @param {Card} card @param {string} name @param {number} width */
function along(card, name, width) {
  const { min, max } = card.state.about.controls[name];
  const stops = (card.shell.grid?.[name] ?? []).filter((each) => typeof each === "number");
  return linear(
    [min, Math.max(max, Number(card.get(name)) || 0, ...stops)],
    [THUMB, width - THUMB],
  );
}

/** The objective at each sensitivity: a solid curve for this weighting, a dashed one for the other. */
function overSensitivity(/** @type {Card} */ card) {
  const track = () => card.state.sensitivity_track;
  const best = () =>
    track()?.done ? bestOf(track()?.stops ?? [], card.get("weighting")) : undefined;
  const go = () => card.change({ sensitivity: best()?.sensitivity, weighting: best()?.weighting });
  const link = button("", go, { class: "ksil-button ksil-small ksil-to-best", hidden: true });

  /** @param {Track} found @param {Scale} x @param {number} height */
  function draw({ stops, is_sample: isSample }, x, height) {
    const y = linear(
      extent(
        stops.map((stop) => stop.objective),
        0,
        LEAST_RANGE,
      ),
      [height - 4, 4],
    );
    const place = (/** @type {Stop} */ stop) => [x(stop.sensitivity), y(stop.objective)];
    const [own, other] = [true, false].map((is) =>
      stops.filter(({ weighting }) => (weighting === card.get("weighting")) === is),
    );
    const flats = runsOf(own, ({ moved }) => moved !== 0).filter((run) => run.length > 1);
    const ends = flats.map((run) =>
      [run[0], run[run.length - 1]].map((stop) => x(stop.sensitivity)),
    );
    const roomiest = ends.toSorted((a, b) => b[1] - b[0] - (a[1] - a[0]))[0];
    const level = roomiest && y(flats[ends.indexOf(roomiest)][0].objective);
    const top = best();
    return [
      ...ends.map(([left, right]) =>
        svg("rect", { x: left, width: right - left, height, class: "ksil-flat" }),
      ),
      svg("path", { d: pathThrough(other.map(place)), class: "ksil-curve ksil-other" }),
      svg("path", {
        d: pathThrough(own.map(place)),
        class: "ksil-curve",
        "data-stops": own.length,
      }),
      Boolean(roomiest) &&
        within(
          isSample ? SAME_ON_SAMPLE : "no row moves",
          roomiest,
          level < height / 2 ? height - 3 : 10,
        ),
      ...(top ? [place(top)] : []).map(([cx, cy]) =>
        svg("circle", { cx, cy, r: 3, class: "ksil-peak" }),
      ),
    ];
  }

  const sources = () => [
    track(),
    card.get("weighting"),
    card.get("sensitivity") > 10 && card.get("sensitivity"),
  ];
  const curves = drawing(card, "", sources, (width, height) => {
    const found = track();
    return found?.stops.length ? draw(found, along(card, "sensitivity", width), height) : [];
  });
  function update() {
    curves.update();
    const [top, found] = [best(), track()];
    link.hidden = !top;
    if (!top || !found) return;
    const other = top.weighting === card.get("weighting") ? "" : `, ${top.weighting}`;
    const sample = found.is_sample ? `, on a sample of ${count(found.rows)} rows` : "";
    say(link, `best${found.is_sample ? " ≈" : ""} ${count(top.sensitivity)}${other}`);
    const [low, high] = extent(
      found.stops.map((stop) => stop.objective),
      0,
      1e-9,
    );
    link.title = `Go to the highest objective, ${fixed(high)}${sample}`;
    curves.element.title = `The objective at each sensitivity, from ${fixed(low)} to ${fixed(high)}${sample}. It is dashed for the other weighting. In a grey stretch none of those rows moves.`;
  }
  return { element: curves.element, beside: link, update };
}

/** The stretches of the objective in which one result wins. @param {Card} card */
function overObjective(card) {
  const track = () => card.state.objective_track;
  return drawing(
    card,
    "The iteration that wins for each mix of macro and micro. At a tick, another takes over.",
    () => [track()],
    (width, height) => {
      const [x, found] = [along(card, "alpha", width), track()];
      const runs = runsOf(
        found?.done ? found.stops : [],
        (stop, before) => stop.moved !== 0 || stop.frame !== before.frame,
      );
      const cuts = runs
        .slice(1)
        .map(([first], at) => x((first.alpha + runs[at][runs[at].length - 1].alpha) / 2));
      const edges = [x.range[0], ...cuts, x.range[1]];
      /** @type {(SVGElement | false)[]} */
      const stretches = runs.flatMap(([{ frame }], at) => {
        const [between, y] = [edges.slice(at, at + 2), height - 4];
        // A sample's iterations are not those of the timeline, so they go unnumbered.
        const wordings = found?.is_sample
          ? [runs.length === 1 && SAME_ON_SAMPLE]
          : [
              runs.length === 1 && `iteration ${frame} always wins`,
              `iteration ${frame} wins`,
              `it. ${frame}`,
              `${frame}`,
            ];
        const label = wordings.map((words) => words && within(words, between, y)).find(Boolean);
        return [
          at > 0 && line([edges[at], height - 14], [edges[at], height + 6], "cut"),
          label || false,
        ];
      });
      return [text("macro", 0, 10, "note"), text("micro", width, 10, "note end"), ...stretches];
    },
  );
}

/** Each cluster's weights against its silhouettes, in the result. @param {Card} card */
function ofWeights(card) {
  return drawing(
    card,
    "How hard a row pulls its centroid, from the lowest silhouette to the highest, for each cluster",
    () => [card.state.result.frames],
    (width, height) => {
      const { frames } = card.state.result;
      const { rows, weights, silhouette } = frameAt(frames, frames.best);
      if (!weights) return [];
      const ends = rows().flatMap((own) => [own[0], own[own.length - 1]].map(silhouette));
      const left = textWidth("silhouette") * 0.85 + 2;
      const [x, y] = [linear(extent(ends), [left, width - 2]), linear([0, 255], [height - 4, 2])];
      const paths = rows()
        .slice(0, 12)
        .map((own, cluster) => {
          const picked = Array.from(
            { length: CURVE_POINTS + 1 },
            (_, at) => own[Math.round((at / CURVE_POINTS) * (own.length - 1))],
          );
          const d =
            own.length && pathThrough(picked.map((row) => [x(silhouette(row)), y(weights[row])]));
          return svg("path", { d: d || null, class: "ksil-trail", stroke: frames.colors[cluster] });
        });
      return [text("weight by", 0, 8, "note"), ...paths, text("silhouette", 0, 18, "note")];
    },
  );
}

/** @type {Record<string, (card: Card) => Drawing>} */
const TRACKS = { sensitivity: overSensitivity, alpha: overObjective, weighting: ofWeights };

/** The drawing for a setting's control, in a card that works tracks out. @param {Card} card @param {string} name */
export function trackOf(card, name) {
  if (!card.shell.payloads.includes("sensitivity_track") || !card.shell.shown.includes(name))
    return null;
  const isStuck = !card.live && name !== "weighting" && (card.shell.grid?.[name] ?? []).length < 2;
  return isStuck ? null : (TRACKS[name]?.(card) ?? null);
}
