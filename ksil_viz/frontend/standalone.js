// Runs a widget in an exported page, where results computed ahead stand in for the kernel.

/**
 * Inflate the archive that `page/export.py` wrote into its length-prefixed parts.
 * @param {string} base64
 */
async function readParts(base64) {
  const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const whole = new DataView(await new Response(stream).arrayBuffer());
  const parts = [];
  for (let at = 0; at < whole.byteLength; at += 4 + whole.getUint32(at, true)) {
    parts.push(new DataView(whole.buffer, at + 4, whole.getUint32(at, true)));
  }
  return parts;
}

/**
 * @param {Record<string, any>} state
 * @param {(state: Record<string, any>) => Record<string, any>} lookUp the result for the settings
 */
function standInModel(state, lookUp) {
  const events = new EventTarget();
  /** @param {string} name @param {unknown} value */
  const set = (name, value) => {
    if (state[name] === value) return;
    state[name] = value;
    events.dispatchEvent(new Event(`change:${name}`));
  };
  const save = () => Object.entries(lookUp(state)).forEach(([name, value]) => set(name, value));
  save();
  return {
    get: (/** @type {string} */ name) => state[name],
    set,
    save_changes: save,
    on: events.addEventListener.bind(events),
    off: events.removeEventListener.bind(events),
    send() {},
  };
}

/**
 * @param {string} widgetSource
 * @param {number} manifestPart
 * @param {string} archive
 */
export async function open(widgetSource, manifestPart, archive) {
  const parts = await readParts(archive);
  const parsed = new Map();
  /** @param {number} part */
  const read = (part) => {
    if (!parsed.has(part)) {
      const text = new TextDecoder().decode(parts[part]);
      parsed.set(
        part,
        JSON.parse(text, (key, value) => (key === "bytes" ? parts[value] : value)),
      );
    }
    return parsed.get(part);
  };
  const { state, results } = read(manifestPart);
  const model = standInModel(state, (settings) => {
    let place = 0;
    for (const [name, values] of Object.entries(state._card.grid)) {
      const texts = values.map((/** @type {unknown} */ value) => JSON.stringify(value));
      const at = texts.indexOf(JSON.stringify(settings[name]));
      if (at < 0) return { error: `This page holds no result for ${name} = ${settings[name]}.` };
      place = place * values.length + at;
    }
    return Object.fromEntries(Object.entries(results[place]).map(([key, n]) => [key, read(n)]));
  });
  const url = URL.createObjectURL(new Blob([widgetSource], { type: "text/javascript" }));
  const { default: widget } = await import(url);
  widget.render({ model, el: document.body.appendChild(document.createElement("main")) });
}
