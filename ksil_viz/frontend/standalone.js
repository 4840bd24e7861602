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
 * Answers the page's messages as Python would, from the results that it has.
 * @param {Record<string, any>} state
 * @param {(state: Record<string, any>) => Record<string, any>} lookUp the result for the settings
 */
function standInModel(state, lookUp) {
  const events = new EventTarget();
  let shown = lookUp(state);
  const status = {
    turn: "",
    next: "",
    busy: false,
    stopped: false,
    picture: 0,
    fraction: null,
  };
  Object.assign(state, shown, { _status: status });
  /** @param {import("./lib/types.js").Message} message */
  function answer({ action, turn, values }) {
    if (action === "change") {
      const found = lookUp({ ...state, ...values });
      // As in Python, a change that fails is taken back, and other clusters end a focus.
      if (!found.error && found._result !== shown._result && "cluster" in state)
        state.cluster = null;
      Object.assign(state, !found.error && values, found === shown ? { error: "" } : found);
      shown = found.error ? shown : found;
    }
    state._status = { ...status, turn };
    events.dispatchEvent(new Event("change:_status"));
  }
  return {
    get: (/** @type {string} */ name) => state[name],
    on: events.addEventListener.bind(events),
    off: events.removeEventListener.bind(events),
    send: (/** @type {any} */ message) => queueMicrotask(() => answer(message)),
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
  /** @type {Record<string, any>[]} */
  const opened = [];
  const model = standInModel(state, (settings) => {
    let place = 0;
    for (const [name, values] of Object.entries(state._shell.grid)) {
      const texts = values.map((/** @type {unknown} */ value) => JSON.stringify(value));
      const at = texts.indexOf(JSON.stringify(settings[name]));
      if (at < 0) return { error: `This page holds no result for ${name} = ${settings[name]}.` };
      place = place * values.length + at;
    }
    const stored = Object.entries(results[place]);
    return (opened[place] ??= Object.fromEntries(stored.map(([key, n]) => [key, read(n)])));
  });
  const url = URL.createObjectURL(new Blob([widgetSource], { type: "text/javascript" }));
  const { default: widget } = await import(url);
  widget.initialize({ model });
  await widget.render({ el: document.body.appendChild(document.createElement("main")) });
}
