// Which keys are the card's, and which the notebook's.

/** @import {Channel} from "./channel.js" */

const MARK = "data-lm-suppress-shortcuts";
const TYPING_KEYS = [
  "z",
  "y",
  "a",
  "x",
  "c",
  "v",
  "backspace",
  "delete",
  "arrowleft",
  "arrowright",
];
const LONGEST_HOLD_MS = 3000;

/** @param {KeyboardEvent} event */
function isNotebooks(event) {
  const [target] = event.composedPath();
  const isTyping = target instanceof Element && target.matches("textarea, input[type=number]");
  if (event.ctrlKey || event.metaKey) {
    return !(isTyping && TYPING_KEYS.includes(event.key.toLowerCase()));
  }
  return event.key === "Enter" && (event.shiftKey || event.altKey);
}

/**
 * Hold Ctrl+S back until Python has what was typed, so that the file has it too.
 * @param {KeyboardEvent} event @param {HTMLElement} root @param {Channel} python
 */
function saveOnceAnswered(event, root, python) {
  root.querySelector("textarea:focus")?.dispatchEvent(new Event("change"));
  if (!python.awaitsResult()) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const save = () => {
    stopListening();
    clearTimeout(timer);
    const { key, code, keyCode, ctrlKey, metaKey } = event;
    const again = { key, code, keyCode, ctrlKey, metaKey, bubbles: true, cancelable: true };
    setTimeout(() => root.dispatchEvent(new KeyboardEvent("keydown", again)), 50);
  };
  const timer = setTimeout(save, LONGEST_HOLD_MS);
  const stopListening = python.listen(() => python.awaitsResult() || save());
}

/**
 * Jupyter would take every key: arrows would do nothing, and "b" would insert a cell. It leaves
 * alone those pressed on a marked element, so the mark is set or lifted as each key goes down.
 * @param {HTMLElement} root
 * @param {Channel} python
 * @param {(event: KeyboardEvent) => void} onOwnKey
 * @returns {() => void} stops listening
 */
export function shareKeys(root, python, onOwnKey) {
  const early = (/** @type {KeyboardEvent} */ event) => {
    const [target] = event.composedPath();
    if (!(target instanceof Element) || !root.contains(target)) return;
    if (!isNotebooks(event)) return target.setAttribute(MARK, "true");
    target.removeAttribute(MARK);
    if (event.key === "s" && event.isTrusted) saveOnceAnswered(event, root, python);
  };
  addEventListener("keydown", early, true); // before Notebook 7, which listens on the document
  // JupyterLab also cancels the browser's own undo, in favour of the cell's.
  const ownInput = (/** @type {Event} */ event) =>
    event.composedPath().includes(root) && event.stopImmediatePropagation();
  addEventListener("beforeinput", ownInput, true);
  root.addEventListener("keydown", (event) => {
    if (isNotebooks(event)) return;
    event.stopPropagation();
    onOwnKey(event);
  });
  return () => {
    removeEventListener("keydown", early, true);
    removeEventListener("beforeinput", ownInput, true);
  };
}
