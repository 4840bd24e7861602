// Zoom and pan for the scatter.
import { assign, box, button, icon } from "../lib/dom.js";
import { clamp } from "../lib/scale.js";
/** @import {Card} from "../lib/card-types.js" */

const STEP = 1.5;
const ICONS = {
  in: "M3 8h10M8 3v10",
  out: "M3 8h10",
  reset: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  pan: "M8 2v12M2 8h12M6 4l2-2 2 2M6 12l2 2 2-2M4 6 2 8l2 2M12 6l2 2-2 2",
};

/**
 * The part of the whole picture that is shown, as shares of it. Two plots may share one.
 * @param {Card} card
 */
export function viewport(card) {
  const whole = { zoom: 1, corner: [0, 0] };
  const port = {
    shown: /** @type {typeof whole} */ (card.look.zoom ?? whole),
    panning: false,
    /** @param {number[][]} domains */
    apply: (domains) =>
      domains.map(([low, high], axis) =>
        [0, 1].map((end) => low + (high - low) * (port.shown.corner[axis] + end / port.shown.zoom)),
      ),
    /** @param {number} factor @param {number[]} about in shares of the plot */
    zoomBy(factor, about = [0.5, 0.5]) {
      const { zoom: before, corner } = port.shown;
      const zoom = clamp(before * factor, 0.5, 1000);
      show({ zoom, corner: corner.map((at, axis) => at + about[axis] * (1 / before - 1 / zoom)) });
    },
    /** @param {number[]} by in shares of the plot */
    panBy(by) {
      const { zoom, corner } = port.shown;
      show({ zoom, corner: corner.map((at, axis) => at + by[axis] / zoom) });
    },
    reset: () => port.shown !== whole && show(whole),
    /** @param {KeyboardEvent} event */
    onkeydown(event) {
      const pans = {
        ArrowLeft: [-0.1, 0],
        ArrowRight: [0.1, 0],
        ArrowUp: [0, 0.1],
        ArrowDown: [0, -0.1],
      };
      const [pan, zoom] = [
        { ...pans }[event.key],
        { "+": STEP, "=": STEP, "-": 1 / STEP }[event.key],
      ];
      if (pan) port.panBy(pan);
      else if (zoom) port.zoomBy(zoom);
      else if (event.key === "0") port.reset();
      else return;
      event.preventDefault();
    },
    buttons() {
      /** @param {keyof typeof ICONS} name @param {string} title @param {() => void} act */
      const tool = (name, title, act) =>
        button(icon(ICONS[name]), act, { title, "aria-label": title });
      const pan = tool("pan", "Drag to pan (or hold Shift)", () => {
        port.panning = !port.panning;
        pan.ariaPressed = String(port.panning);
      });
      const tools = box(
        "tools",
        tool("in", "Zoom in (or Ctrl and scroll)", () => port.zoomBy(STEP)),
        tool("out", "Zoom out", () => port.zoomBy(1 / STEP)),
        pan,
        tool("reset", "Show all", port.reset),
      );
      return assign(tools, {
        onpointerdown: (/** @type {Event} */ event) => event.stopPropagation(),
      });
    },
  };
  /** @param {typeof whole} shown */
  function show(shown) {
    port.shown = shown;
    card.state.hover = null;
    card.remember({ zoom: shown });
  }
  return port;
}
