// Which keys are the card's, and which the notebook's.

const MARK = "data-lm-suppress-shortcuts";

/**
 * Jupyter would take every key: arrows would do nothing, and "b" would insert a cell. It leaves
 * alone those pressed on a marked element, so the mark is set or lifted as each key goes down.
 * @param {HTMLElement} root
 * @param {(event: KeyboardEvent) => void} onOwnKey
 * @returns {() => void} stops listening
 */
export function shareKeys(root, onOwnKey) {
  const isNotebooks = (/** @type {KeyboardEvent} */ event) =>
    event.ctrlKey || event.metaKey || (event.key === "Enter" && (event.shiftKey || event.altKey));
  const early = (/** @type {KeyboardEvent} */ event) => {
    const [target] = event.composedPath();
    if (!(target instanceof Element) || !root.contains(target)) return;
    if (isNotebooks(event)) target.removeAttribute(MARK);
    else target.setAttribute(MARK, "true");
  };
  addEventListener("keydown", early, true); // before Notebook 7, which listens on the document
  root.addEventListener("keydown", (event) => {
    if (isNotebooks(event)) return;
    event.stopPropagation();
    onOwnKey(event);
  });
  return () => removeEventListener("keydown", early, true);
}
