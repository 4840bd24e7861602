import { box } from "../lib/dom.js";
import { explained } from "../lib/terms.js";
/** @import {Child} from "../lib/dom.js" */

/** A titled panel. @param {Child} title @param {Child | Child[]} content @param {...Child} tools */
export function panel(title, content, ...tools) {
  const words = typeof title === "string" ? explained(title) : title;
  return box("panel", box("panel-head", title && box("panel-title", words), ...tools), content);
}
