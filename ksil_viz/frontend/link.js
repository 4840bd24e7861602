// The one module that anywidget loads. It returns at once, and links the others afterwards: a
// widget that takes two seconds to start gets no more messages from the kernel.
/** @import {Model} from "./lib/card-types.js" */

/**
 * anywidget loads from a blob URL, where relative imports cannot resolve. So Python sends every
 * source, dependencies first, and each becomes a blob URL of its own.
 * @param {string[]} sources each imports the earlier ones by their numbers
 * @returns {Promise<any>} the default export of the last
 */
async function link(sources) {
  /** @type {string[]} */
  const urls = [];
  for (const source of sources) {
    const text = source.replace(/"ksil:(\d+)"/g, (_, number) => `"${urls[number]}"`);
    urls.push(URL.createObjectURL(new Blob([text], { type: "text/javascript" })));
  }
  try {
    return (await import(urls[urls.length - 1])).default;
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
