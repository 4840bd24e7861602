// The profile: columns against clusters, as a heat table.
import { box, button, html, swatch, watcher } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { frameAt } from "../lib/frames.js";
import { sum } from "../lib/scale.js";
import { titleOf } from "./description.js";
import { longName, redraw, table, tint } from "./table.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card, Panel} from "../lib/card-types.js" */
/** @import {Frames, Profile, ProfileLine, Segment} from "../lib/types.js" */

const FLASH_MS = 1500;
/** @type {Record<string, string>} */
const STATISTICS = {
  mean: "Means and shares",
  median: "Medians and shares",
  total: "Each cluster's share of the line's total",
};

/** @param {Profile} profile */
function hasBases({ lines, rows }) {
  return lines.some(({ bases }) => bases.at(-1) !== rows);
}

/** Say how to read it. @param {Profile} profile */
export function keyOf(profile) {
  const { lines, total, statistic } = profile;
  const isTested = lines.some(({ clustered }) => !clustered);
  return [
    `${STATISTICS[statistic]}, the most telling first. Violet is above average, and brown below.`,
    isTested &&
      "Lines with ○ did not form the clusters. Only they are tested: ▲ and ▼ mark a difference from the rest beyond chance (5% level).",
    hasBases(profile) && "The base is how many have a value, where some do not.",
    lines.some(({ texts }) => texts.some((text) => text[0] === "<")) &&
      "A share with < is of one to four people or rows, and is kept vague for their privacy.",
    lines.some(({ far }) => far) && "† has outliers, which sway its means.",
    lines.some(({ moves }) => moves.some(Boolean)) &&
      "Under a mean is the cluster's centre before and after the refit.",
    total > lines.length && `These are the first ${count(lines.length)} of ${count(total)} lines.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** A battery's item, without what all their names begin with. @param {ProfileLine} line */
export function itemOf({ column, stem }) {
  const rest = stem && column.startsWith(stem) ? column.slice(stem.length) : "";
  return /\p{L}{2}/u.test(rest) ? rest.replace(/^\[(.*)\]$/, "$1") : column;
}

/**
 * Part the lines into batteries, columns with several levels, and single lines.
 * @param {Profile} profile
 * @returns {{title: string, note: string, lines: ProfileLine[], label: (line: ProfileLine) => Child[]}[]}
 */
function blocksOf({ lines, scales, statistic }) {
  /** @type {ProfileLine[][]} */
  const runs = [];
  const isItem = (/** @type {ProfileLine} */ line) =>
    line.stem !== null && (scales !== "steps" || line.level === null);
  for (const line of lines) {
    const first = runs.at(-1)?.[0];
    const isAlike =
      first &&
      isItem(first) &&
      ["stem", "steps", "level"].every((key) => Reflect.get(first, key) === Reflect.get(line, key));
    if (isAlike || runs.at(-1)?.at(-1)?.column === line.column) runs.at(-1)?.push(line);
    else runs.push([line]);
  }
  const level = (/** @type {string | null} */ text) => text !== null && html("b", {}, ` ${text}`);
  return runs.map((run) => {
    const [first] = run;
    if (isItem(first)) {
      const figure = statistic === "median" ? "median" : "mean";
      return {
        title: itemOf(first) === first.column ? "" : (first.stem ?? "").replace(/[-–:_ ]+$/, ""),
        note: first.level ? `% ${first.level}` : first.steps && `${figure}, from ${first.steps}`,
        lines: run,
        label: (line) => [longName(itemOf(line)), line.level !== first.level && level(line.level)],
      };
    }
    const isLevels = run.length > 1 && first.level !== null;
    return {
      title: isLevels ? first.column : "",
      note: "",
      lines: run,
      label: (line) => (isLevels ? [line.level] : [longName(line.column), level(line.level)]),
    };
  });
}

/**
 * @param {Profile} profile @param {Pick<Segment, "code" | "name" | "color" | "size" | "share" | "total">[]} shown
 * @param {string[]} colors from below all rows to above @param {string} caption
 */
export function profileTable(profile, shown, [low, , high], caption) {
  const clusters = shown.map(({ code }) => code);
  const head = (/** @type {(Node | string)[]} */ name, /** @type {string} */ size) =>
    html("span", {}, html("b", {}, name), box("hint", size));
  const heads = shown.map(({ name, color, size, share, total }) =>
    head(
      [swatch(color), titleOf(name)],
      total === null
        ? `${count(size)} (${percent(share)})`
        : `${percent(share)} weighted, n\u00a0=\u00a0${count(size)}`,
    ),
  );
  const [base, isNewBase] = [hasBases(profile) ? ["Base"] : [], watcher()];
  const aside = (/** @type {string} */ text) => html("span", { class: "ksil-aside" }, ` ${text}`);
  /** @param {ProfileLine} line @param {Child[]} label @param {boolean} isMarked by its heading */
  function row(line, label, isMarked) {
    const { column, clustered, far, texts, tints, marks, bases, moves } = line;
    const signs = [!clustered && !isMarked && "○", far && "†"].filter(Boolean).join(" ");
    const cells = clusters.map((at) =>
      html(
        "td",
        {
          style: tint(tints[at] < 0 ? low : high, Math.abs(tints[at])),
          title: `Base ${count(bases[at])}`,
          "data-mark": ["▼", null, "▲"][marks[at] + 1],
        },
        texts[at],
        moves[at] && box("hint move", moves[at]),
      ),
    );
    const known = bases[bases.length - 1];
    const isTold = isNewBase(column, known) && known < profile.rows;
    const ends = [texts.at(-1), ...base.map(() => (isTold ? count(known) : ""))];
    return [
      html("th", { scope: "row" }, label, aside(signs)),
      ...cells,
      ...ends.map((text) => html("td", {}, text)),
    ];
  }
  const rows = blocksOf(profile).flatMap(({ title, note, lines, label }) => {
    const hasHeading = Boolean(title || note);
    const isMarked = hasHeading && lines.every(({ clustered }) => !clustered);
    const own = lines.map((line, at) =>
      html(
        "tr",
        { class: hasHeading && "ksil-item", "data-last": at === lines.length - 1 },
        row(line, label(line), isMarked),
      ),
    );
    const across = { scope: "rowgroup", colspan: heads.length + base.length + 2 };
    const heading = html(
      "th",
      across,
      html("b", {}, longName(title)),
      aside(`${note}${isMarked ? " ○" : ""}`),
    );
    return hasHeading ? [html("tr", { class: "ksil-battery" }, heading), ...own] : own;
  });
  return table(["", ...heads, head(["All"], count(profile.rows)), ...base], rows, caption);
}

/** @param {Card} card @returns {Panel} */
export default function profilePanel(card) {
  const [sheet, isNew] = [box("sheet profile"), watcher()];
  const [statistic, scales] = ["statistic", "scales"].map((name) => card.control(name, true));
  const element = box(
    "profile-panel",
    card.live && box("profile-choices", statistic, scales),
    sheet,
  );
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(card.state.profile?.pasted ?? "");
      copy.textContent = "Copied";
    } catch {
      // There is no clipboard on plain HTTP, so select it to be copied by hand.
      getSelection()?.selectAllChildren(element.querySelector("table") ?? element);
      copy.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (copy.textContent = "Copy"), FLASH_MS);
  });
  copy.title = "Copy the table, to paste into a spreadsheet";

  function update() {
    const { profile, result } = card.state;
    if (!isNew(profile)) return;
    sheet.inert = !profile; // the last one stays, faintly, so that nothing jumps
    if (!profile) return;
    const { order, names, colors, best } = /** @type {Frames} */ (result.frames);
    const { sizes, totals, counting } = frameAt(result.frames, best);
    const shown = order.map((code) => ({
      code,
      name: names[code],
      color: colors[code],
      size: sizes[code],
      share: totals[code] / sum(totals),
      total: counting === "weighted" ? totals[code] : null,
    }));
    scales.hidden = !profile.lines.some(({ stem }) => stem !== null);
    redraw(
      sheet,
      "profile",
      profileTable(profile, shown, card.shell.palette.diverging, keyOf(profile)),
    );
    element.querySelector("thead th")?.append(copy);
  }
  return { element, update, tab: () => "Profile" };
}
