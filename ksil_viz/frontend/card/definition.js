// Shows what a term means, while it is hovered, has the focus or was last tapped.
import { assign, html } from "../lib/dom.js";
import { isTouch } from "../lib/pointer.js";
import { clamp } from "../lib/scale.js";
import { TERMS } from "../lib/terms.js";

const GAP = 6;

/** @param {HTMLElement} root */
export function definition(root) {
  const element = html("div", { class: "ksil-definition", role: "tooltip", hidden: true });
  /** @type {Element | null | undefined} */
  let word = null;
  const hide = () => (element.hidden = true);

  /** @param {Event} event */
  function show({ target }) {
    word = /** @type {Element} */ (target).closest("[data-term]");
    element.hidden = !word;
    if (!word) return;
    element.textContent = TERMS[word.getAttribute("data-term") ?? ""];
    const [card, at] = [root, word].map((each) => each.getBoundingClientRect());
    const { offsetWidth: width, offsetHeight: height } = element;
    const fitsBelow = at.bottom + GAP + height < Math.min(card.bottom, innerHeight);
    const left = clamp(at.left - card.left - GAP, GAP, card.width - width - GAP);
    const top = (fitsBelow ? at.bottom + GAP : at.top - GAP - height) - card.top;
    element.style.transform = `translate(${left}px, ${Math.max(top, 0)}px)`;
  }

  assign(root, {
    onpointerover: (/** @type {PointerEvent} */ event) => isTouch(event) || show(event),
    onpointerleave: (/** @type {PointerEvent} */ event) => isTouch(event) || hide(),
    onclick: show,
    onfocusin: show,
    onfocusout: hide,
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && hide(),
  });
  return { element, update: () => word?.isConnected || hide() };
}
