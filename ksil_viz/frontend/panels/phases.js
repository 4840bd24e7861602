// What happens in each phase of the player's iterations, said of the frames that are on screen.
import { counted } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
/** @import {Run} from "./timeline.js" */

/** @typedef {{running: Run[], iteration: number, isEven: boolean, isWhole: boolean}} Moment */

/** @param {Run} run @param {number} iteration @param {string} kind */
function has({ frames }, iteration, kind) {
  return Boolean(frames.caveats[iteration]?.some((each) => each.kind === kind));
}

/** @param {Moment} moment */
function assigning({ running, iteration, isWhole }) {
  const changes = running.map(({ name, frames }) => {
    const [before, now] = [iteration - 1, iteration].map((at) => frameAt(frames, at).codes);
    return `${counted(now.filter((code, row) => code !== before[row]).length, "row")} in ${name}`;
  });
  return [
    running.some((run) => has(run, iteration, "refilled"))
      ? "Every row joins its nearest centroid, but one that wins no row is given a far one."
      : "Every row joins its nearest centroid.",
    iteration > 0 && isWhole && `That changes the cluster of ${changes.join(", and ")}.`,
  ];
}

/** @param {Moment} moment */
function scoring({ running }) {
  return [
    "Each row gets its silhouette, shown as colour.",
    running[0].name === "k-means" && "k-means makes no use of it.",
  ];
}

/** @param {Moment} moment */
function weighing({ running, isEven }) {
  if (isEven) return ["At sensitivity 0 every row weighs the same, as it does in k-means."];
  return running
    .toReversed()
    .map(({ name }) =>
      name === "k-means"
        ? "In k-means all rows weigh the same."
        : "K-Sil gives rows with a low silhouette less weight, shown as size.",
    );
}

/** @param {Moment} moment */
function moving({ running, iteration }) {
  const exceptions = running.map((run) => {
    if (iteration === run.frames.count - 1) return `${run.name} stops here.`;
    const jump = `The guard has refused every iteration, so ${run.name} jumps to where k-means ends.`;
    return has(run, iteration + 1, "restarted") && jump;
  });
  const movers = running.filter((_, at) => !exceptions[at]);
  const subject = movers.length === running.length ? "Each" : `In ${movers[0]?.name} each`;
  return [
    movers.length > 0 && `${subject} centroid moves to the weighted mean of its rows.`,
    ...exceptions,
  ];
}

export const PHASES = ["Assign", "Score", "Weigh", "Move"];
const SAYING = [assigning, scoring, weighing, moving];

/** @param {number} phase @param {Run[]} runs k-means first @param {Omit<Moment, "running">} now */
export function captionOf(phase, runs, now) {
  const running = runs.filter(({ frames }) => now.iteration < frames.count);
  const stopped = runs.filter((run) => !running.includes(run));
  return [
    ...SAYING[phase]({ ...now, running }),
    ...stopped.map(({ name }) => `${name} has stopped.`),
  ]
    .filter(Boolean)
    .join(" ");
}
