/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, unknown>} Attributes */

/**
 * Set attributes; `on…` keys add listeners, and false or null removes an attribute.
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @returns {T}
 */
export function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value === false || value === null || value === undefined) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return element;
}

/**
 * Replace an element's children. Strings become text nodes, never markup.
 * @template {Element} T
 * @param {T} element
 * @param {...(Child | Child[])} children
 * @returns {T}
 */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child);
  element.replaceChildren(.../** @type {(Node | string)[]} */ (present));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(assign(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(assign(element, attributes), ...children);
}

/** @param {string} name the class, without its prefix @param {...(Child | Child[])} children */
export function box(name, ...children) {
  return html("div", { class: name.replace(/\S+/g, "ksil-$&") }, ...children);
}

/** @param {Child} label @param {(event: MouseEvent) => void} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", class: "ksil-button", onclick, ...attributes }, label);
}

/**
 * Ignore the second click of two, by which time the button may stand for something else.
 * @param {() => void} act @returns {(event: MouseEvent) => void}
 */
export const once = (act) => (event) => event.detail > 1 || act();

/** @param {string} path in a 16 by 16 box */
export function icon(path) {
  const attributes = { class: "ksil-icon", viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: path }));
}

/** @param {string} color */
export function swatch(color) {
  return html("span", { class: "ksil-swatch", style: `background:${color}` });
}

/** Set an element's text, unless it has it already. @param {Element} element @param {string} words */
export function say(element, words) {
  if (element.textContent !== words) element.textContent = words;
}

/** Make a function that tells whether its arguments differ from its last call's. */
export function watcher() {
  /** @type {unknown[] | null} */
  let last = null;
  return (/** @type {unknown[]} */ ...now) => {
    const before = last;
    last = now;
    return !before || before.length !== now.length || now.some((value, at) => value !== before[at]);
  };
}

/**
 * Rebuild an element's children without dropping the keyboard focus, which goes by `data-key`.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function refill(element, ...children) {
  const key = element.querySelector(":focus")?.getAttribute("data-key");
  fill(element, ...children);
  const again = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/**
 * An edit may take away what has the focus, and the keys would then go to the notebook.
 * @param {HTMLElement} root @returns {() => void} gives a lost focus to the nearest part that is left
 */
export function holdFocus(root) {
  /** @type {HTMLElement[]} */
  const around = [];
  let part = /** @type {HTMLElement | null} */ (root.querySelector(":focus"));
  for (; part && root.contains(part); part = part.parentElement) around.push(part);
  const isShown = (/** @type {Element | null} */ each) =>
    root.contains(each) && each?.getClientRects().length && !each.closest("[inert]");
  return () => {
    if (!around.length || isShown(root.querySelector(":focus"))) return;
    const near = around.find(isShown) ?? root;
    if (near.tabIndex < 0) assign(near, { tabindex: -1, "data-holds-focus": "true" });
    near.focus({ preventScroll: true });
  };
}
