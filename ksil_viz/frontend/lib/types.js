// What crosses to Python and back, with arrays decoded. `page/messages.py` explains each.

/**
 * @typedef {object} Note
 * @property {string} kind
 * @property {any[]} columns
 * @property {string} text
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
 * @property {Record<string, Record<string, any>>} presets what each option sets as well
 * @property {[value: any, label: string][]} options
 * @property {{auto?: boolean, share?: boolean, other?: string, stride?: string | null}} extra
 */

/**
 * @typedef {object} Report
 * @property {string} title
 * @property {string} notes
 * @property {string[]} summary
 */

/**
 * @typedef {object} Shell
 * @property {string} id
 * @property {string} title
 * @property {string} question
 * @property {string[]} shown
 * @property {string[]} folded
 * @property {any} palette
 * @property {Record<string, any[]> | null} grid
 * @property {Report | null} report
 */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {Float64Array | Int32Array} values
 * @property {string[] | null} words
 */

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {number} offset
 * @property {number} factor
 * @property {number | null} knee
 * @property {number[]} extent
 * @property {boolean} is_column
 * @property {string[]} levels the words at the ticks 0, 1, 2 and so on, if it has words
 */

/**
 * @typedef {object} Scene
 * @property {number} total
 * @property {boolean} preview
 * @property {Int32Array} rows
 * @property {Int32Array | null} keys a number that each row keeps, if rows come and go
 * @property {Float32Array} x
 * @property {Float32Array} y
 * @property {Axis[]} axes
 * @property {boolean} faithful
 * @property {string} note
 * @property {Column} index
 * @property {Column[]} columns
 */

/**
 * @typedef {object} Frames
 * @property {number} count
 * @property {number} best
 * @property {boolean} converged
 * @property {boolean[]} refused
 * @property {string[]} names
 * @property {any[][]} members
 * @property {string[]} colors
 * @property {number[]} order
 * @property {Int8Array | Int16Array} codes
 * @property {Int16Array} values
 * @property {Int32Array} sizes
 * @property {Float64Array} means
 * @property {Uint8Array | null} weights
 * @property {Float32Array | null} centers
 * @property {Int16Array | null} outlines
 * @property {Note[][]} caveats
 * @property {string} metric
 */

/**
 * @typedef {object} Marked
 * @property {number} count
 * @property {Int32Array} drawn
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {any[]} columns
 * @property {string} text
 * @property {number} count
 * @property {Int32Array} drawn
 * @property {number[]} halves
 */

/**
 * @typedef {object} Trait
 * @property {string} subject
 * @property {string} detail
 * @property {boolean} clustered
 * @property {number[]} own
 * @property {number[]} rest
 */

/**
 * @typedef {object} Example
 * @property {number} row
 * @property {string} name
 * @property {string[][]} cells
 */

/**
 * @typedef {object} Portrait
 * @property {Trait[]} traits
 * @property {string} suggestion
 * @property {Example[]} typical
 * @property {number} neighbor
 * @property {Trait | null} contrast
 */

/**
 * @typedef {object} Account
 * @property {Portrait[]} portraits
 * @property {Finding[]} findings
 * @property {boolean} sampled
 * @property {(number | null)[] | null} stability
 * @property {string} stability_note
 */

/**
 * @typedef {object} Shading
 * @property {Column | null} column
 */

/**
 * @typedef {object} Comparison
 * @property {string} name
 * @property {string[]} values
 * @property {Int32Array} counts
 * @property {Int16Array} codes
 * @property {boolean} has_noise
 * @property {Record<string, number>} scores
 */

/**
 * @typedef {object} RunResult
 * @property {Frames} frames
 * @property {number} alpha
 * @property {{micro: number, macro: number} | null} baseline
 */

/**
 * @typedef {object} RaceResult
 * @property {Frames} frames
 * @property {number} alpha
 * @property {Frames} kmeans
 * @property {string} verdict
 * @property {string} reasons
 */

/**
 * @typedef {object} SelectorResult
 * @property {Frames} frames
 * @property {number} k
 * @property {number} share
 */

/**
 * @typedef {object} Working
 * @property {Frames} frames
 * @property {Float32Array} a
 * @property {Float32Array} b
 * @property {Int16Array} neighbors
 */

/**
 * @typedef {object} LessonResult
 * @property {Frames} frames
 * @property {Float32Array} a
 * @property {Float32Array} b
 * @property {Int16Array} neighbors
 * @property {boolean} own
 */

/**
 * @typedef {object} Diagnosis
 * @property {Frames} frames
 * @property {Float32Array} a
 * @property {Float32Array} b
 * @property {Int16Array} neighbors
 * @property {Record<string, number[]>} clusters
 * @property {Int32Array} leaning
 * @property {Int32Array} crossing
 * @property {Comparison | null} comparison
 */

/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {(number | null)[]} values
 * @property {number | null} best
 * @property {(number | null)[] | null} low
 * @property {(number | null)[] | null} high
 */

/**
 * @typedef {object} Curves
 * @property {number[]} ks
 * @property {Curve[]} curves
 * @property {string[]} notes
 */

/**
 * @typedef {object} Puzzle
 * @property {string} scenario
 * @property {string} story
 * @property {string} question
 * @property {string[]} choices
 * @property {number | null} right
 * @property {string} answer
 * @property {Record<string, any>} shows
 */

/**
 * @typedef {object} LessonExtras
 * @property {number[]} ks
 * @property {Curve[]} curves
 * @property {string[]} notes
 * @property {Puzzle | null} puzzle
 */

/**
 * @typedef {object} Flows
 * @property {string[]} ticks
 * @property {string} axis
 * @property {number | null} chosen
 * @property {number[][][]} counts
 * @property {string[][]} colors
 * @property {string[][]} rests
 */

/**
 * @typedef {object} Standing
 * @property {any} labeling
 * @property {string} name
 * @property {Record<string, number | null>} figures
 * @property {string} problem
 * @property {number | null} agreement
 * @property {Marked | null} differing
 */

/**
 * @typedef {object} ParameterSweep
 * @property {string} parameter
 * @property {any[]} labelings
 * @property {string[]} ticks
 * @property {Curve[]} curves
 */

/**
 * @typedef {object} Standings
 * @property {Standing[]} lines
 * @property {string} note
 * @property {ParameterSweep | null} sweep
 * @property {Flows | null} flows
 * @property {boolean} done
 */

/**
 * @typedef {object} Verdict
 * @property {string} kind
 * @property {string} text
 * @property {number[] | null} wider
 */

/**
 * @typedef {object} Sweep
 * @property {number[]} ks
 * @property {Curve[]} curves
 * @property {string[]} notes
 * @property {Record<string, Curve>} criteria
 * @property {number | null} truth
 * @property {Verdict | null} verdict
 * @property {Flows | null} flows
 * @property {boolean} done
 */

/**
 * @typedef {object} Edit
 * @property {string} text
 * @property {any[]} labels
 */

/**
 * @typedef {object} About
 * @property {Record<string, Control>} controls
 * @property {Note[]} notes
 * @property {Edit[]} edits
 * @property {string} caption
 * @property {string} code
 */

/**
 * @typedef {object} Status
 * @property {string} turn
 * @property {"" | "result" | "extras" | "picture"} next
 * @property {boolean} busy
 * @property {boolean} stopped
 * @property {boolean} can_undo
 * @property {number | null} fraction
 */

/**
 * @typedef {object} Message
 * @property {"ping" | "change" | "step" | "stop" | "resume" | "select" | "drag" | "look" | "name" | "exclude" | "undo"} action
 * @property {string} turn
 * @property {Record<string, any>} [values]
 * @property {Record<string, any>} [query]
 * @property {boolean} [add]
 * @property {number} [cluster]
 * @property {number[]} [to]
 * @property {any[]} [labels]
 * @property {string} [text]
 */

// The page's own.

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
 * What one view of a widget shows.
 * @typedef {object} State
 * @property {Scene} scene
 * @property {any} result differs by widget, and always has `frames`
 * @property {any} extras what slow work has found so far
 * @property {Account} account
 * @property {Shading} shading
 * @property {About} about
 * @property {Status} status
 * @property {Uint8Array | null} marked 1 for each selected row
 * @property {number} markedCount selected rows, drawn or not
 * @property {Hover | null} hover
 */

/** @typedef {{row: number, frames: Frames, frame: number, x: number, y: number}} Hover */

/**
 * What a panel may ask of the card that it is in.
 * @typedef {object} Card
 * @property {Shell} shell
 * @property {Record<string, any>} look the zoom and the like, which an export opens with
 * @property {(patch: Record<string, unknown>) => void} remember change the look
 * @property {(name: string) => any} get a setting, as it was last asked for
 * @property {(request: Omit<Message, "turn">, midway?: boolean) => void} send
 * @property {State} state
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
