// The one module that anywidget loads. It returns at once, and links the others afterwards: a
// widget that takes two seconds to start gets no more messages from the kernel.
/** @import {Model} from "./lib/types.js" */

/**
 * anywidget loads from a blob URL, where relative imports cannot resolve. So Python sends every
 * source, dependencies first, and each becomes a blob URL of its own.
 * @param {[path: string, source: string][]} sources
 * @returns {Promise<any>} the default export of the last
 */
async function link(sources) {
  /** @type {Map<string, string>} */
  const urls = new Map();
  let url = "";
  for (const [path, source] of sources) {
    const text = source.replace(/"ksil:([^"]+)"/g, (_, target) => `"${urls.get(target)}"`);
    url = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
    urls.set(path, url);
  }
  try {
    return (await import(url)).default;
  } finally {
    urls.forEach((each) => URL.revokeObjectURL(each));
  }
}

/** @param {string} digest names the sources, which are linked once a page @param {string} json */
export function lazily(digest, json) {
  /** @type {any} */
  const page = globalThis;
  const linked = (page.ksilModules ??= {});
  /** @type {Promise<any>} */
  let connected;
  return {
    initialize(/** @type {{model: Model}} */ { model }) {
      connected = new Promise((resolve) => setTimeout(resolve))
        .then(() => (linked[digest] ??= link(JSON.parse(json))))
        .then((connect) => connect(model));
      return () => connected.then(({ close }) => close());
    },
    render: async (/** @type {{el: HTMLElement}} */ { el }) => (await connected).mount(el),
  };
}
