// What a panel knows of the card that it is in.
/** @import {Frames, Message, Payloads, Shell, Status} from "./types.js" */

/**
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(event: string, listener: () => void) => void} on
 * @property {(event: string, listener: () => void) => void} off
 * @property {(message: Message) => void} send
 * @property {(name: string, value: unknown) => void} [set]
 * @property {() => void} [save_changes]
 */

/**
 * @typedef {object} Looks
 * @property {Status} status
 * @property {Uint8Array | null} selected 1 for each drawn row that is selected
 * @property {number} selectedCount selected rows, drawn or not
 * @property {Hover | null} hover
 */

/** @typedef {Payloads & Looks} State what one view of a widget shows */

/**
 * What an add-on's module makes. `update` is called on every draw, or while its tab is open.
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {() => void} update
 * @property {boolean} [atTop]
 * @property {boolean} [inFoot]
 * @property {() => string} [tab] its name beside the clusters' cards, or "" while it has nothing
 * @property {boolean} [waitsForClick] or else such a tab opens by itself once it has something
 */

/** @typedef {Panel & {tab: () => string}} Tab */

/** @typedef {{row: number, frames: Frames, frame: number, x: number, y: number}} Hover */

/**
 * What a panel may ask of the card that it is in.
 * @typedef {object} Card
 * @property {Shell} shell
 * @property {Record<string, any>} look the zoom and the like, which an export opens with
 * @property {(patch: Record<string, unknown>) => void} remember change the look
 * @property {(name: string) => any} get a setting, as it was last asked for
 * @property {(request: Omit<Message, "turn">, midway?: boolean) => void} send
 * @property {() => boolean} isAsking whether Python has yet to answer a change
 * @property {() => boolean} hasEdited whether an edit was made in this page, rather than by a cell
 * @property {State} state
 * @property {Tab[]} tabs the add-ons' panels that the layout is to put in tabs
 * @property {(patch?: Partial<State>) => void} update change the state, and draw next frame
 * @property {(values: Record<string, unknown>, midway?: boolean) => void} change ask for settings;
 *   `midway` says that more of this gesture may follow
 * @property {(values: Record<string, unknown>) => boolean} canShow whether there is a result
 *   for some settings, which in a saved page depends on its grid
 * @property {(name: string, compact?: boolean) => HTMLElement} control
 * @property {(rows: Iterable<number>, how?: {query?: object, add?: boolean}) => void} select
 *   `query` describes the gesture, so that Python can find the rows that are not drawn
 * @property {(name: string, listener: () => void) => void} listen
 * @property {(cleanup: () => void) => void} onClose
 * @property {boolean} live whether there is a kernel
 */

export {};
