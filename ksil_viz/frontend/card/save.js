// Save the card's plots, just as they are shown, without asking Python.
import { assign, html, svg } from "../lib/dom.js";
import { download } from "../lib/download.js";
import { wrapped } from "../lib/format.js";

const PADDING = 14;
const LINE = 16;
const PNG_SCALE = 2;
// The plots, and the words without which they could mislead.
const SAVED = `.ksil-plot:not(.ksil-track) > :is(canvas, svg), .ksil-panels .ksil-panel-head > :not(.ksil-control, .ksil-tabs),
  .ksil-map-note, .ksil-against,
  .ksil-scores, .ksil-caveats, .ksil-corner, .ksil-verdict, .ksil-status, .ksil-sums, .ksil-lines`;
const STYLES = [
  ...["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray"],
  ...["stroke-linejoin", "stroke-linecap", "opacity", "paint-order", "text-anchor", "visibility"],
  ...["font-family", "font-size", "font-weight"],
];

/** Copy an SVG with its styles written in, since the stylesheet stays behind. */
function selfContained(/** @type {Element} */ original) {
  const copy = /** @type {Element} */ (original.cloneNode(true));
  const copies = copy.querySelectorAll("*");
  original.querySelectorAll("*").forEach((node, at) => {
    const style = getComputedStyle(node);
    const written = STYLES.map((name) => `${name}:${srgb(style.getPropertyValue(name))}`);
    assign(copies[at], { class: null, style: written.join(";") });
  });
  return copy;
}

/** Browsers compute mixed colours as `color(srgb …)`, which drawing programs cannot read. */
function srgb(/** @type {string} */ value) {
  return value.replace(/color\(srgb (\S+) (\S+) ([^\s)]+)(?: \/ (\S+))?\)/, (_, r, g, b, a = 1) => {
    return `rgba(${[r, g, b].map((channel) => Math.round(channel * 255))},${a})`;
  });
}

/** Write an element's text as SVG, each line where the page has it. @param {Element} element */
function lettering(element) {
  const [walker, span] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), new Range()];
  const lines = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const { fontWeight, fontSize, fontFamily, color } = getComputedStyle(
      node.parentElement ?? element,
    );
    const style = `font:${fontWeight} ${fontSize} ${fontFamily};fill:${srgb(color)}`;
    let top = NaN;
    for (const { 0: word, index } of (node.textContent ?? "").matchAll(/\S+/g)) {
      span.setStart(node, index);
      span.setEnd(node, index + word.length);
      const { x, y, height } = span.getBoundingClientRect();
      if (y === top) lines[lines.length - 1].append(` ${word}`);
      else lines.push(svg("text", { x, y: y + 0.8 * height, style }, word));
      top = y;
    }
  }
  return lines;
}

/** @param {HTMLElement} root @param {string} caption the settings, to go above the plots */
function compose(root, caption) {
  const parts = [...root.querySelectorAll(SAVED)]
    .filter((element) => !element.parentElement?.closest(`${SAVED}, .ksil-report`))
    .map((element) => ({ element, bounds: element.getBoundingClientRect() }))
    .filter(({ bounds }) => bounds.width > 0);
  const left = Math.min(...parts.map(({ bounds }) => bounds.left)) - PADDING;
  const width = Math.ceil(Math.max(...parts.map(({ bounds }) => bounds.right)) - left + PADDING);
  const lines = wrapped(caption, " · ", width - 2 * PADDING);
  const top = Math.min(...parts.map(({ bounds }) => bounds.top)) - PADDING - LINE * lines.length;
  const height = Math.ceil(Math.max(...parts.map(({ bounds }) => bounds.bottom)) - top + PADDING);
  const { backgroundColor, color, fontFamily } = getComputedStyle(root);
  const drawn = parts.map(({ element, bounds }) => {
    const [x, y] = [bounds.left - left, bounds.top - top];
    if (element instanceof SVGElement) return assign(selfContained(element), { x, y });
    if (element instanceof HTMLCanvasElement) {
      const size = { width: bounds.width, height: bounds.height };
      return svg("image", { x, y, ...size, href: element.toDataURL() });
    }
    return svg("g", { transform: `translate(${-left},${-top})` }, lettering(element));
  });
  const paper = svg("rect", { width, height, fill: backgroundColor });
  const style = `font:11px ${fontFamily};fill:${srgb(color)}`;
  const stated = lines.map((words, at) =>
    svg("text", { x: PADDING, y: LINE * (at + 1), style }, words),
  );
  const whole = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    paper,
    stated,
    drawn,
  );
  return { source: new XMLSerializer().serializeToString(whole), width, height };
}

/**
 * @param {HTMLElement} root @param {string} title @param {string} caption
 * @param {string} kind "SVG" or "PNG"
 */
export async function saveFigure(root, title, caption, kind) {
  const { source, width, height } = compose(root, caption);
  const name = `${title}.${kind}`.toLowerCase().replaceAll(" ", "-");
  if (kind === "SVG") return download(name, new Blob([source], { type: "image/svg+xml" }));
  const image = html("img", {
    src: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`,
  });
  await image.decode();
  const canvas = html("canvas", { width: width * PNG_SCALE, height: height * PNG_SCALE });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((png) => png && download(name, png));
}
