import { html } from "./dom.js";

const KEPT_MS = 60_000; // some browsers read the address only once the person has chosen a folder

/** Hand a file to the person. @param {string} name @param {Blob} content */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
