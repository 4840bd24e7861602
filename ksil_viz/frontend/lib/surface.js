import { assign, html, svg } from "./dom.js";
import { clipped, measure, textWidth } from "./format.js";
import { ticks } from "./scale.js";
/** @import {Scale} from "./scale.js" */
/** @import {Card} from "./card-types.js" */

/**
 * A plot's drawing area: an SVG that follows its box and asks for a redraw when that changes.
 * @param {Card} card
 * @param {string} name its class, without the prefix
 * @param {string} label for screen readers
 * @param {...SVGElement} layers
 */
export function surface(card, name, label, ...layers) {
  const drawing = svg("svg", { "aria-hidden": "true" }, layers);
  const attributes = { class: `ksil-plot ksil-${name}`, role: "group", "aria-label": label };
  const element = html("div", attributes, drawing);
  const area = {
    element,
    width: 0,
    height: 0,
    /** Where a pointer is, in the plot's pixels. @param {MouseEvent | Touch} event */
    locate(event) {
      const { left, top } = element.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    },
    /** Where a place in the plot is in the window. @param {number[]} place */
    inWindow([x, y]) {
      const { left, top } = element.getBoundingClientRect();
      return { x: left + x, y: top + y };
    },
  };
  const observer = new ResizeObserver(([{ contentRect }]) => {
    [area.width, area.height] = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
    assign(drawing, { width: area.width, height: area.height });
    card.update();
  });
  observer.observe(element);
  card.onClose(() => observer.disconnect());
  return area;
}

/**
 * @param {string} content @param {number} x @param {number} y
 * @param {string} [classes] without their prefix
 * @param {Record<string, unknown>} [attributes]
 */
export function text(content, x, y, classes = "", attributes = {}) {
  const names = classes.replace(/\S+/g, "ksil-$&") || null;
  return svg("text", { x: x.toFixed(1), y: y.toFixed(1), class: names, ...attributes }, content);
}

/** @param {number[]} from @param {number[]} to @param {string} classes without their prefix */
export function line([x1, y1], [x2, y2], classes) {
  return svg("line", { x1, y1, x2, y2, class: classes.replace(/\S+/g, "ksil-$&") });
}

/** Tick labels need every digit that tells them apart. @param {number} value */
const tickLabel = (value) => measure(value, 12);
/** The further room below an axis whose ticks are words. */
export const SECOND_LINE = 11;

/**
 * Grid lines, tick labels and a title below the plot.
 * @param {Scale} x @param {number[]} between the plot's bottom and top, in pixels
 * @param {string} title @param {number[]} [values]
 */
export function bottomAxis(x, [bottom, top], title, values, label = tickLabel) {
  const width = x.range[1] - x.range[0];
  const room = Math.max(56, 2 * textWidth(measure(x.domain[1], 2)));
  // The margin on the left belongs to the other axis, whose lowest label may be in the corner.
  const middleOf = (/** @type {number} */ value, /** @type {string} */ words) =>
    Math.max(x(value), x.range[0] - 3 + textWidth(words) / 2);
  const below = bottom + 28 + (label === tickLabel ? 0 : SECOND_LINE);
  return [
    ...(values ?? ticks(x.domain, width / room)).flatMap((value) => [
      line([x(value), top], [x(value), bottom], "grid"),
      ...label(value)
        .split("\n")
        .map((each, at) =>
          text(each, middleOf(value, each), bottom + 13 + at * SECOND_LINE, "tick middle"),
        ),
    ]),
    text(clipped(title, width + 20), (x.range[0] + x.range[1]) / 2, below, "title middle"),
  ];
}

/** @param {number[]} domain @param {number} height */
export function leftTicks(domain, height) {
  return ticks(domain, Math.max(2, height / 46));
}

/** The margin that a left axis needs. @param {number[]} values */
export function leftMargin(values, titled = true, label = tickLabel) {
  return (titled ? 24 : 8) + Math.max(12, ...values.map((value) => textWidth(label(value))));
}

/**
 * Grid lines, tick labels and a title left of the plot.
 * @param {Scale} y @param {number[]} between the plot's left and right, in pixels
 * @param {string} title @param {number[]} values
 */
export function leftAxis(y, [left, right], title, values, label = tickLabel) {
  const [middle, height] = [(y.range[0] + y.range[1]) / 2, y.range[0] - y.range[1]];
  const turned = { transform: `translate(11,${middle}) rotate(-90)` };
  return [
    ...values.flatMap((value) => [
      line([left, y(value)], [right, y(value)], "grid"),
      text(label(value), left - 5, y(value) + 3.5, "tick end"),
    ]),
    text(clipped(title, height + 30), 0, 0, "title middle", turned),
  ];
}
