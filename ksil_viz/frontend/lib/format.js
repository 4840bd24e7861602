/** @import {Column} from "./types.js" */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 10 });

/**
 * A half is rounded up, as at school, even where its float lies just below it.
 * @param {number} value @param {number} [digits]
 */
export function fixed(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  return (value + Math.sign(value) * 10 ** -(digits + 5))
    .toFixed(digits)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
}

/** @param {number} value */
export function signed(value) {
  return (value >= 0.0005 ? "+" : value > -0.0005 ? "±" : "") + fixed(value);
}

/** @param {number} value */
export function count(value) {
  return GROUPED.format(value);
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/**
 * A measurement, to a few significant digits but never rounded left of the point.
 * @param {number} value
 * @param {number} [digits]
 */
export function measure(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) {
    return Number(value.toPrecision(digits)).toExponential().replace(/^-/, "−");
  }
  const rounded = size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits));
  return (size >= 1e4 ? GROUPED.format(rounded) : String(rounded)).replace("-", "−");
}

/** @param {Column} column @param {number} row */
export function cell({ values, words }, row) {
  if (words) return words[values[row]] || "–";
  return Number.isInteger(values[row]) ? String(values[row]) : measure(values[row], 5);
}

// As in `styles/card.css`.
const FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';
/** @type {CanvasRenderingContext2D | null} */
let ruler = null;

/** The width of a plot label, in pixels. @param {string} text */
export function textWidth(text) {
  ruler ??= /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  ruler.font = `600 11px ${FONT}`;
  return ruler.measureText(text).width;
}

/** Cut a label to fit. @param {string} text @param {number} width */
export function clipped(text, width) {
  if (textWidth(text) <= width) return text;
  const letters = [...text].slice(0, Math.ceil(width / 3));
  while (letters.length > 1 && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/**
 * Cut names to fit, keeping of each what tells it from the others, at either end or at both.
 * @param {string[]} names @param {number} width
 */
export function shortNames(names, width) {
  const short = tellingParts(names, width);
  if (new Set(short).size === new Set(names).size) return short;
  const tails = tellingParts(names, width / 2);
  return names.map((name, at) => {
    const alike = names.filter((_, other) => short[other] === short[at]);
    if (alike.length === 1) return short[at];
    const head = tellingParts(alike, width / 2)[alike.indexOf(name)];
    return `${head.replace(/…$/, "")}…${tails[at].replace(/^…/, "")}`;
  });
}

/**
 * A name that would lose what tells it from another loses its beginning instead.
 * @param {string[]} names @param {number} width
 */
function tellingParts(names, width) {
  const sorted = names.toSorted();
  return names.map((name) => {
    const cut = clipped(name, width);
    if (cut === name) return name;
    const at = sorted.indexOf(name);
    const shared = Math.max(...[-1, 1].map((by) => sharedLength(name, sorted[at + by] ?? "")));
    if (shared + 4 < cut.length) return cut;
    const words = [...name.matchAll(/[\p{L}\p{N}]+/gu)].filter(({ index }) => index <= shared);
    const endings = words.slice(1).map(({ index }) => `…${name.slice(index)}`);
    const last = endings.at(-1) ?? `…${name.slice(Math.max(shared - 2, 0))}`;
    return endings.find((ending) => textWidth(ending) <= width) ?? clipped(last, width);
  });
}

/** @param {string} one @param {string} other */
function sharedLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** Break a text into lines that fit. @param {string} text @param {string} at @param {number} width */
export function wrapped(text, at, width) {
  const lines = [""];
  for (const piece of text.split(at)) {
    const longer = [lines.at(-1), piece].filter(Boolean).join(at);
    if (lines.at(-1) && textWidth(longer) > width) lines.push(piece);
    else lines[lines.length - 1] = longer;
  }
  return lines;
}

/** Write notes in a line. @param {{text: string}[]} notes */
export function inLine(notes) {
  return notes.map(({ text }) => text).join(" · ");
}

/** Say that a picture is a preview, or nothing. @param {import("./types.js").Scene} scene */
export function previewNote({ preview, x, total }) {
  return preview ? `Preview on ${count(x.length)} of ${count(total)} rows` : "";
}

/** A sum of sample weights, which may be far below 1. @param {number} total */
export function amount(total) {
  return total >= 100 ? count(Math.round(total)) : String(Number(total.toPrecision(3)));
}
