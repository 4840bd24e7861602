// A card for each cluster, where it is read, named and brought into focus.
import { assign, box, button, fill, html, once, refill, swatch, watcher } from "../lib/dom.js";
import { frameAt, rowsWhere } from "../lib/frames.js";
import { focusOf, toggleFocus } from "./focus.js";
import { cellsOf, figures, legendOf, nearest, titleOf, traitList } from "./description.js";
/** @import {Card} from "../lib/card-types.js" */
/** @import {Example, Frames, Description} from "../lib/types.js" */

const FOLDED_TRAITS = 3;
const BRIEF = 44; // letters of a trait, past which the cards lie below each other
const MOST_CARDS = 100;
const NAMING_ROWS = 50;

/**
 * Clusters go to Python by some of their rows, since it may have numbered them afresh by now.
 * @param {Card} card @param {number[]} clusters
 */
function rowsOf(card, clusters) {
  const { result, scene } = card.state;
  const { codes } = frameAt(result.frames, result.frames.best);
  return clusters.map((cluster) => {
    const own = rowsWhere(codes.length, (row) => codes[row] === cluster);
    const stride = Math.ceil(own.length / NAMING_ROWS);
    return own.filter((_, at) => at % stride === 0).map((row) => scene.rows[row]);
  });
}

/** @param {Card} card @param {number[]} clusters @param {string} text */
export function giveName(card, clusters, text) {
  card.send({ action: "name", rows: rowsOf(card, clusters), text });
}

/** @param {Card} card @param {number} cluster */
export function splitCluster(card, cluster) {
  card.send({ action: "split", rows: rowsOf(card, [cluster]) });
}

/** A name that is typed in place. It wraps, so that a long one can be read to its end. */
function nameField(/** @type {(text: string) => void} */ commit) {
  let shown = "";
  const input = html("textarea", { rows: 1, maxlength: 200, spellcheck: "false", name: "names" });
  const element = box("name-field", input);
  const fit = () => (element.dataset.value = input.value || input.placeholder);
  assign(input, {
    oninput: fit,
    onchange() {
      const text = input.value.replace(/\s+/g, " ").trim();
      if (text !== shown) commit((shown = text));
    },
    onkeydown(/** @type {KeyboardEvent} */ event) {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      if (event.key === "Escape") input.value = shown;
      event.preventDefault();
      input.dispatchEvent(new Event("change"));
      fit();
    },
  });
  /** @param {string} name @param {string} placeholder @param {boolean} readonly */
  function update(name, placeholder, readonly) {
    const typing = input.matches(":focus") && input.value !== shown;
    if (!typing) input.value = shown = name;
    assign(input, { placeholder, readonly, "aria-label": `Name of ${placeholder}` });
    fit();
  }
  return { element, update };
}

/** @param {Card} card @param {Example[]} examples @param {boolean} open */
function typical(card, examples, open) {
  const pick = (/** @type {Example} */ example) => {
    const drawn = card.state.scene.rows.indexOf(example.row);
    const select = () => card.select(drawn < 0 ? [] : [drawn], { query: { rows: [example.row] } });
    const attributes = { class: "ksil-link", title: cellsOf(example), "data-key": example.row };
    return button(example.name, select, attributes);
  };
  if (!examples.length) return [];
  const line = (/** @type {Example} */ each) => box("example", pick(each), ` ${cellsOf(each)}`);
  if (open) return [box("example", "Typical rows"), ...examples.map(line)];
  const text = examples[0].quote;
  return text ? [box("example brief", html("q", { title: text }, text))] : [];
}

/** The first traits, in their few words. @param {Description} description */
function folded({ traits }) {
  return traits.slice(0, FOLDED_TRAITS).map((trait) => ({ ...trait, detail: trait.brief }));
}

/** One cluster's card. It stays with its cluster through refits and merges, as typing in it must. */
function clusterCard(/** @type {Card} */ card) {
  let cluster = 0;
  const rename = (/** @type {string} */ text) => giveName(card, [cluster], text);
  const name = nameField(rename);
  const focus = button(null, () => toggleFocus(card, cluster), { class: "ksil-focus" });
  const suggestion = () => card.state.descriptions.clusters[cluster]?.suggestion;
  const suggest = button("Suggest", () => rename(suggestion()), { class: "ksil-link" });
  const [numbers, body] = [box("hint"), box("description")];
  const split = button(
    "Split",
    once(() => splitCluster(card, cluster)),
    {
      class: "ksil-link",
      "data-key": "split",
    },
  );
  const head = box("cluster-head", focus, name.element, suggest);
  const onclick = (/** @type {{target: Element}} */ { target }) =>
    target.closest("button, textarea, [data-term]") ||
    String(getSelection()) ||
    toggleFocus(card, cluster);
  const element = html("article", { class: "ksil-cluster", onclick }, head, numbers, body);

  /** @param {Frames} frames @param {number} at @param {boolean} open */
  function update(frames, at, open) {
    cluster = at;
    const { descriptions, stability } = card.state;
    const [description, labels, color] = [
      descriptions.clusters[at],
      frames.members[at],
      frames.colors[at],
    ];
    const own = labels.length > 1 || frames.names[at] !== String(labels[0]);
    const title = titleOf(String(labels[0]));
    const isTaken = title !== String(labels[0]) && frames.names.includes(title);
    const plain = isTaken ? `Unnamed ${labels[0]}` : title;
    const isLabel = labels.map(String).includes(frames.names[at]); // a merge that has no name
    const written = isLabel ? titleOf(frames.names[at]) : frames.names[at];
    name.update(own ? written : "", plain, !card.live);
    assign(element, { style: `--ksil-own:${color}`, "data-description": frames.names[at] });
    const about = { "aria-pressed": String(open), "aria-label": `Focus on ${frames.names[at]}` };
    fill(
      assign(focus, { ...about, title: "Focus on it, select it, and read more" }),
      swatch(color),
    );
    suggest.hidden = !card.live || own || !suggestion();
    split.hidden = !card.live || frames.metric === "precomputed";
    split.title = `Split ${own ? written : plain}, and leave the others as they are`;
    suggest.title = `Call it “${suggestion()}”`;
    refill(numbers, figures(frameAt(frames, frames.best), stability, at), " ", split);
    // The last words stay, faintly, so that nothing jumps while a slider moves.
    body.inert = !description;
    if (!description) return;
    refill(
      body,
      traitList(open ? description.traits : folded(description), color, description.withheld),
      open && nearest(description, frames),
      typical(card, description.typical, open),
    );
  }
  return { element, update };
}

/** @param {Card} card */
export function clusterCards(card) {
  const [grid, rest] = [box("clusters"), box("hint legend")];
  const suggestAll = button("Suggest all names", () => card.send({ action: "suggest" }), {
    class: "ksil-link",
  });
  /** @type {Map<number, ReturnType<typeof clusterCard>>} */
  const cards = new Map();
  const isNew = watcher();
  function update() {
    const { result, descriptions, stability, edits } = card.state;
    const [frames, focus] = [/** @type {Frames} */ (result.frames), focusOf(card)];
    if (!isNew(frames, descriptions, stability, focus, card.get("error"), edits)) return;
    const shown = frames.order.filter((cluster, at) => at < MOST_CARDS || cluster === focus);
    const told = descriptions.clusters.flatMap(folded);
    const isWordy = told.some(({ subject, detail }) => (subject + detail).length > BRIEF);
    if (told.length) grid.classList.toggle("ksil-wordy", isWordy);
    const slots = new Set(shown.map((cluster) => frames.slots[cluster]));
    cards.forEach(({ element }, slot) => slots.has(slot) || (cards.delete(slot), element.remove()));
    shown.forEach((cluster, at) => {
      const slot = frames.slots[cluster];
      const own = cards.get(slot) ?? clusterCard(card);
      if (!cards.has(slot)) grid.insertBefore(own.element, grid.children[at] ?? null);
      cards.set(slot, own);
      own.update(frames, cluster, cluster === focus);
    });
    const more = frames.order.length - shown.length;
    if (!descriptions.clusters.length && rest.textContent) return;
    const isUnnamed = frames.names.some(
      (name, at) => titleOf(name) !== name && descriptions.clusters[at]?.suggestion,
    );
    refill(
      rest,
      `${legendOf(descriptions)} Click a card for more${card.live ? ", or its name to change it" : ""}. `,
      card.live && isUnnamed && suggestAll,
      more > 0 && ` ${more} more are in .descriptions, or set .cluster to see one here. `,
      !stability.values && stability.note && ` No stability: ${stability.note}`,
    );
  }
  return { element: box("cluster-list", grid, rest), update };
}
