// Round, blended points written straight into pixels: canvas paths are far too slow for thousands.
import { clamp, mix } from "../lib/scale.js";

/** @type {Map<number, {reach: number, cover: Float32Array}>} */
const stamps = new Map();

/** How much of each pixel a disc covers. @param {number} radius in device pixels */
function stampOf(radius) {
  const quarters = Math.round(radius * 4);
  let stamp = stamps.get(quarters);
  if (!stamp) {
    const reach = Math.ceil(quarters / 4 - 0.5);
    const side = 2 * reach + 1;
    const cover = new Float32Array(side * side).map((_, at) => {
      const distance = Math.hypot((at % side) - reach, Math.floor(at / side) - reach);
      return clamp(quarters / 4 + 0.5 - distance, 0, 1);
    });
    stamps.set(quarters, (stamp = { reach, cover }));
  }
  return stamp;
}

/** @param {string} hex */
export function rgb(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** Colours evenly spaced along a gradient through `stops`. @param {string[]} stops */
export function ramp(stops, length = 64) {
  return Array.from({ length }, (_, at) => {
    const place = (at / (length - 1)) * (stops.length - 1);
    const [from, to] = [stops[Math.floor(place)], stops[Math.ceil(place)]].map(rgb);
    return from.map((channel, c) => Math.round(mix(channel, to[c], place % 1)));
  });
}

/** @param {HTMLCanvasElement} canvas */
export function painter(canvas) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  let image = new ImageData(1, 1);
  let ratio = 1;
  let [left, top] = [0, 0];
  return {
    /** Start afresh over a box of the plot. @param {number[]} xs @param {number[]} ys */
    clear(xs, ys) {
      [left, top, ratio] = [Math.round(xs[0]), Math.round(ys[1]), devicePixelRatio];
      const size = [xs[1] - left, ys[0] - top].map((side) => Math.max(1, Math.round(side)));
      const [width, height] = size.map((side) => Math.round(side * ratio));
      if (width !== image.width || height !== image.height) {
        image = new ImageData(width, height);
        Object.assign(canvas, { width, height });
      } else {
        image.data.fill(0);
      }
      canvas.style.cssText = `left:${left}px;top:${top}px;width:${size[0]}px;height:${size[1]}px`;
    },
    /**
     * @param {number} x @param {number} y @param {number} radius
     * @param {number[]} color @param {number} opacity
     */
    dot(x, y, radius, color, opacity) {
      const { reach, cover } = stampOf(radius * ratio);
      const { data, width, height } = image;
      const x0 = Math.floor((x - left) * ratio) - reach;
      const y0 = Math.floor((y - top) * ratio) - reach;
      const side = 2 * reach + 1;
      for (let j = Math.max(0, -y0); j < side && y0 + j < height; j++) {
        for (let i = Math.max(0, -x0); i < side && x0 + i < width; i++) {
          const alpha = cover[j * side + i] * opacity;
          if (alpha === 0) continue;
          const at = 4 * ((y0 + j) * width + x0 + i);
          const total = alpha + (data[at + 3] / 255) * (1 - alpha);
          const share = alpha / total;
          data[at] += (color[0] - data[at]) * share;
          data[at + 1] += (color[1] - data[at + 1]) * share;
          data[at + 2] += (color[2] - data[at + 2]) * share;
          data[at + 3] = total * 255;
        }
      }
    },
    show: () => context.putImageData(image, 0, 0),
  };
}
