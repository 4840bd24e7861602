// What all tables share: their frame, and headings that sort.
import { box, button, html, refill } from "../lib/dom.js";
import { cell, shortNames } from "../lib/format.js";
import { defining } from "../lib/terms.js";
/** @import {Child} from "../lib/dom.js" */
/** @import {Card} from "../lib/card-types.js" */

export const [MOST_ROWS, NAME_WIDTH] = [50, 190];

/** @param {Child[]} heads @param {HTMLElement[]} rows @param {Child | Child[]} caption */
export function table(heads, rows, caption) {
  const head = html(
    "tr",
    {},
    heads.map((each) => html("th", { scope: "col" }, each)),
  );
  const whole = html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
  return [box("scroll", whole), box("hint", caption)];
}

/**
 * Some drawn rows, each with its name, some cells, and the columns that hover shows.
 * @param {Card} card @param {number[]} rows @param {string[]} heads
 * @param {(row: number) => Child[]} cellsOf @param {Child | Child[]} caption
 */
export function rowList(card, rows, heads, cellsOf, caption) {
  const { index, columns } = card.state.scene;
  const lines = rows.map((row) => {
    const pick = button(cell(index, row), () => card.select([row]), { "data-key": row });
    const cells = [...cellsOf(row), ...columns.map((column) => cell(column, row))];
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, pick),
      cells.map((each) => html("td", {}, each)),
    );
  });
  const names = columns.map(({ name }) => name);
  const titles = shortNames(names, NAME_WIDTH).map((short, at) =>
    html("span", { title: names[at] }, short),
  );
  return table([index.name, ...heads, ...titles], lines, caption);
}

/**
 * Put a table in its place. If the same one was there, it stays scrolled as it was.
 * @param {HTMLElement} sheet @param {string} name @param {Child[]} content
 */
export function redraw(sheet, name, content) {
  const scrolled = sheet.dataset.table === name && sheet.querySelector(".ksil-scroll");
  const place = scrolled ? [scrolled.scrollLeft, scrolled.scrollTop] : [0, 0];
  refill(sheet, content);
  sheet.dataset.table = name;
  sheet.querySelector(".ksil-scroll")?.scrollTo(place[0], place[1]);
}

/**
 * Headings that sort a table, and a function that puts its lines in that order.
 * @param {Card} card @param {string} memory where in the card's look the order is kept
 * @param {[key: string, title: string, ...unknown[]][]} columns
 */
export function sortable(card, memory, columns) {
  const { by, sign } = card.look[memory] ?? { by: null, sign: 1 };
  const heads = columns.map(([key, title]) => {
    const sort = () => card.remember({ [memory]: { by: key, sign: key === by ? -sign : 1 } });
    const arrow = key === by ? (sign > 0 ? " ↑" : " ↓") : "";
    return button(title + arrow, sort, { "data-key": key, ...defining(title) });
  });
  /**
   * @template T
   * @param {T[]} lines @param {(line: T, key: string) => number | null | undefined} valueOf
   */
  function sorted(lines, valueOf) {
    const rank = (/** @type {T} */ line) => {
      const value = valueOf(line, by);
      return typeof value === "number" ? sign * value : Number.MAX_VALUE;
    };
    return lines.toSorted((a, b) => Math.sign(rank(a) - rank(b)));
  }
  return { heads, sorted };
}

/** A cell's style. @param {string} color @param {number} strength from 0 to 1 */
export function tint(color, strength) {
  return `background:color-mix(in srgb,${color} ${Math.round(Math.min(strength, 1) * 60)}%,transparent)`;
}

const [WORDY, LONGEST] = [32, 140];

/** A column's name, which wraps: a question often has its subject at the end. @param {string} name */
export function longName(name) {
  const text =
    name.length > LONGEST ? `${name.slice(0, LONGEST / 2)}…${name.slice(-LONGEST / 2)}` : name;
  // It breaks after an underscore, and not in the middle of a word.
  const pieces = text.split(/(?<=_)/).flatMap((piece) => [html("wbr"), piece]);
  const look = `ksil-long-name${name.length > WORDY ? " ksil-wordy-name" : ""}`;
  return html("span", { class: look, title: text !== name && name }, pieces);
}
