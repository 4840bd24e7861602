/**
 * anywidget loads one module from a blob URL, where relative imports cannot resolve. So Python
 * sends every source, dependencies first, and each becomes a blob URL of its own.
 * @param {[path: string, source: string][]} sources
 * @returns {Promise<unknown>} the default export of the last
 */
export async function link(sources) {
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
