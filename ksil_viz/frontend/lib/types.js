// The shapes that Python sends (see `ksil_viz/page`), after their arrays are decoded.

/**
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(event: string, listener: () => void) => void} on
 * @property {(event: string, listener: () => void) => void} off
 * @property {(message: object) => void} send
 */

/**
 * @typedef {object} Control
 * @property {string} name
 * @property {string} kind
 * @property {string} label
 * @property {string} hint
 * @property {number} min
 * @property {number} max
 * @property {number} step
 * @property {boolean} page_only
 * @property {[value: any, label: string][]} options
 * @property {{label: string, action: string}} [button]
 * @property {boolean} [share] the value is a share, or "auto"
 * @property {string} [other] the label of a value that is not among the options
 * @property {string | null} [stride] the setting by which a seed advances
 */

/** @typedef {{name: string, values: Float64Array | Int32Array, words: string[] | null}} Column */
/** @typedef {{title: string, offset: number, factor: number}} Axis */

/**
 * The drawn rows. A "row" in the page is a position in these arrays.
 * @typedef {object} Scene
 * @property {number} total all rows, drawn or not
 * @property {Float32Array} x
 * @property {Float32Array} y
 * @property {Axis[]} axes
 * @property {boolean} faithful distances in the plane are the true ones
 * @property {Column} index
 * @property {Column[]} columns
 */

/**
 * `count` partitions of the drawn rows, one after another in each array.
 * @typedef {object} Frames
 * @property {number} count
 * @property {string[]} names
 * @property {string[]} colors
 * @property {number[]} order the clusters from the top down
 * @property {Int8Array | Int16Array} codes -1 for a row in no cluster
 * @property {Int16Array} values
 * @property {Int32Array} sizes
 * @property {Float64Array} means
 * @property {Uint8Array | null} weights
 * @property {Float32Array | null} centers
 * @property {Int16Array | null} outlines bands from all rows, when only some are drawn
 * @property {string[]} caveats
 * @property {string} metric
 * @property {number} best
 * @property {boolean} converged
 */

/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {(number | null)[]} values
 * @property {number | null} best
 * @property {(number | null)[] | null} error
 */

/**
 * @typedef {object} Diagnosis
 * @property {Frames} frames
 * @property {Float32Array} a
 * @property {Float32Array} b
 * @property {Int16Array} neighbors
 * @property {Record<string, number[]>} clusters
 * @property {Int32Array} leaning rows by cluster and neighbour
 * @property {Int32Array} crossing of those, the negative ones
 * @property {{text: string, count: number, drawn: Int32Array}[]} findings
 * @property {{features: string[], total: number, means: number[][], deviations: number[][],
 *   overall: number[]} | null} profiles
 * @property {{name: string, values: string[], counts: Int32Array, codes: Int16Array,
 *   scores: Record<string, number>} | null} comparison
 */

/**
 * What one view of a widget shows.
 * @typedef {object} State
 * @property {Scene} scene
 * @property {any} result differs by widget, and always has `frames` and `code`
 * @property {any} later what slow work has found so far
 * @property {Uint8Array | null} marked 1 for each selected row
 * @property {number} markedCount selected rows, drawn or not
 * @property {Hover | null} hover
 */

/** @typedef {{row: number, frames: Frames, frame: number, x: number, y: number}} Hover */

/**
 * What a panel may ask of the card that it is in.
 * @typedef {object} Card
 * @property {Model} model
 * @property {State} state
 * @property {(patch?: Partial<State>) => void} update change the state, and draw next frame
 * @property {(settings: Record<string, unknown>) => void} change set traits
 * @property {(name: string, compact?: boolean) => HTMLElement} control
 * @property {(rows: Iterable<number>, query?: object) => void} select `query` describes the
 *   gesture, so that Python can find the rows that are not drawn
 * @property {(name: string, listener: () => void) => void} listen
 * @property {(cleanup: () => void) => void} onClose
 * @property {boolean} live whether there is a kernel
 */

export {};
