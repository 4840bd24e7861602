import { box } from "../lib/dom.js";
/** @import {Child} from "../lib/dom.js" */

/** A titled panel. @param {Child} title @param {Child | Child[]} content @param {...Child} tools */
export function panel(title, content, ...tools) {
  return box("panel", box("panel-head", title && box("panel-title", title), ...tools), content);
}
