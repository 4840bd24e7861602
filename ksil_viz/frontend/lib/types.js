// What crosses to Python and back, with arrays decoded. `make types` writes this file.

/**
 * A result's notes, caption and code, and the controls with their present options.
 * @typedef {object} About
 * @property {Record<string, Control>} controls
 * @property {Note[]} notes
 * @property {string} caption
 * @property {string} code
 */

/**
 * An axis of the map, and the whole table's `extent` along it.
 * @typedef {object} Axis
 * @property {string} title
 * @property {number} offset
 * @property {number} factor
 * @property {number | null} knee
 * @property {number[]} extent
 * @property {boolean} is_column
 * @property {string[]} levels
 */

/**
 * The drawn rows' values: numbers, or codes into `words`.
 * @typedef {object} Column
 * @property {string} name
 * @property {Float64Array | Int32Array} values
 * @property {string[] | null} words
 */

/**
 * One column. Its `number` is its place in the table, or None if it cannot be changed.
 * @typedef {object} ColumnLine
 * @property {string} name
 * @property {number | null} number
 * @property {boolean} used
 * @property {string} text
 * @property {string} why
 * @property {Record<string, any> | null} entry
 * @property {Value[]} values
 * @property {boolean} has_all
 * @property {number[]} alike
 * @property {number | null} missing
 * @property {number | null} importance
 */

/**
 * The used columns, the most important first, and then the others.
 * @typedef {object} Columns
 * @property {ColumnLine[]} lines
 * @property {number} total
 * @property {string} caption
 * @property {string[]} roles
 * @property {string[]} kinds
 */

/**
 * The clusters against known classes.
 * @typedef {object} Comparison
 * @property {string} name
 * @property {string[]} values
 * @property {Int32Array} counts
 * @property {Int16Array | null} codes
 * @property {boolean} has_noise
 * @property {Record<string, number>} scores
 */

/**
 * A setting's control. `extra` holds the options specific to its `kind`.
 * @typedef {object} Control
 * @property {string} name
 * @property {string} kind
 * @property {string} label
 * @property {string} hint
 * @property {number} min
 * @property {number} max
 * @property {number} step
 * @property {boolean} page_only
 * @property {Record<string, Record<string, any>>} presets
 * @property {any[][]} options
 * @property {Record<string, any>} extra
 */

/**
 * The fixed content: steps that need no clustering, and their board of draggable points.
 * @typedef {object} Course
 * @property {Record<string, Puzzle>} steps
 * @property {string[]} over_k
 * @property {number[]} board
 * @property {number[][]} points
 * @property {number[][]} start
 * @property {number[]} codes
 * @property {string[]} names
 * @property {string[]} colors
 */

/**
 * Values over k, with a band from `low` to `high`. `name` also picks the line's style.
 * @typedef {object} Curve
 * @property {string} name
 * @property {(number | null)[]} values
 * @property {number | null} best
 * @property {(number | null)[] | null} low
 * @property {(number | null)[] | null} high
 */

/**
 * The unclustered columns that a report can include: each one's position and title.
 * @typedef {object} Describable
 * @property {((number | string)[])[]} columns
 */

/**
 * What one cluster is.
 * @typedef {object} Description
 * @property {Trait[]} traits
 * @property {boolean} withheld
 * @property {string} suggestion
 * @property {Example[]} typical
 * @property {number} neighbor
 * @property {Trait | null} contrast
 */

/**
 * All descriptions and findings. They are empty while a control is being moved.
 * @typedef {object} Descriptions
 * @property {Description[]} clusters
 * @property {Finding[]} findings
 * @property {string} grade
 * @property {boolean} sampled
 */

/**
 * The rows' scores, and the three tables.
 * @typedef {object} Diagnosis
 * @property {Float32Array} a
 * @property {Float32Array} b
 * @property {Int16Array} neighbors
 * @property {Record<string, number[]>} clusters
 * @property {Int32Array} leaning
 * @property {Int32Array} crossing
 * @property {Comparison | null} comparison
 */

/**
 * A question about a guess in the plan. `other` changes the guess; `same` keys keep it.
 * @typedef {object} Doubt
 * @property {string} text
 * @property {string} answer
 * @property {number[]} numbers
 * @property {Record<string, any>} other
 * @property {string[]} same
 */

/**
 * The questions that have not been answered.
 * @typedef {object} Doubts
 * @property {Doubt[]} doubts
 */

/**
 * The clustering that a result is compared with. Paired clusters have the same slot. Among codes,
 * -1 is noise, and -2 a row that one side lacks.
 * @typedef {object} Earlier
 * @property {"move" | "pin" | "labels" | "k-means" | "saved"} kind
 * @property {string[]} names
 * @property {string[]} old_names
 * @property {number[]} slots
 * @property {string[]} colors
 * @property {Int8Array | Int16Array} codes
 * @property {Int16Array} values
 * @property {number[][]} streams
 * @property {number} rows
 * @property {boolean} is_other_space
 * @property {number} micro
 * @property {number} macro
 * @property {Int16Array | null} outlines
 * @property {Float32Array | null} centers
 * @property {Record<string, any[]>} settings
 * @property {string} reason
 */

/**
 * A change that is in force, by its number in the log.
 * @typedef {object} EditLine
 * @property {number} number
 * @property {string} kind
 * @property {string} text
 */

/**
 * What the user has done to the clustering.
 * @typedef {object} Edits
 * @property {EditLine[]} lines
 * @property {boolean} can_undo
 * @property {boolean} can_redo
 */

/**
 * A typical row: its position in the input, what it is called, and what hovering would show.
 * @typedef {object} Example
 * @property {number} row
 * @property {string} name
 * @property {string[][]} cells
 * @property {string} quote
 */

/**
 * A finding, with its rows. `halves` are two clusters that look like one group, if any.
 * @typedef {object} Finding
 * @property {string} kind
 * @property {any[]} columns
 * @property {string} text
 * @property {Marked} rows
 * @property {number[]} halves
 * @property {number | null} divides
 */

/**
 * A Sankey diagram: how many rows go from each stream to each at the next level. A level's streams
 * are its clusters, with their `colors`, then its `others`, such as noise.
 * @typedef {object} Flows
 * @property {string[]} ticks
 * @property {string} axis
 * @property {number | null} chosen
 * @property {number[][][]} counts
 * @property {string[][]} colors
 * @property {string[][]} others
 */

/**
 * The footer's text, and the kinds of note that are already shown elsewhere (`told`).
 * @typedef {object} Foot
 * @property {string} text
 * @property {string[]} told
 */

/**
 * A partition of the drawn rows for each of `count` iterations, concatenated per array.
 * @typedef {object} Frames
 * @property {number} count
 * @property {number} best
 * @property {boolean} converged
 * @property {boolean[]} refused
 * @property {string[]} names
 * @property {any[][]} members
 * @property {number[]} slots
 * @property {string[]} colors
 * @property {number[]} order
 * @property {Int8Array | Int16Array} codes
 * @property {Int16Array} values
 * @property {Int32Array} sizes
 * @property {Float64Array} totals
 * @property {string} counting
 * @property {Float64Array} means
 * @property {Uint8Array | null} weights
 * @property {Float32Array | null} centers
 * @property {Int16Array | null} outlines
 * @property {Note[][]} caveats
 * @property {string} metric
 */

/**
 * The scores over k, and the k that the selector recommends, once that is known.
 * @typedef {object} KCurves
 * @property {number[]} ks
 * @property {Curve[]} curves
 * @property {string[]} notes
 * @property {number | null} recommended
 */

/**
 * The backup, stored under its table's `digest`. It holds no row's values.
 * @typedef {object} Kept
 * @property {string} digest
 * @property {string[]} marks
 * @property {boolean} is_changed
 * @property {number} n_changes
 * @property {any[]} edits
 * @property {Record<string, any>} settings
 */

/**
 * The inspector's labelings, best first.
 * @typedef {object} Labelings
 * @property {RankingLine[]} lines
 * @property {string} note
 * @property {ParameterSweep | null} sweep
 * @property {Flows | null} flows
 * @property {boolean} done
 */

/**
 * The lesson's curves, and the puzzle for the data shown, if there is one.
 * @typedef {object} Lesson
 * @property {number[]} ks
 * @property {Curve[]} curves
 * @property {string[]} notes
 * @property {Puzzle | null} puzzle
 */

/**
 * The lesson's points. `own` is true for the teacher's data, and false for a scenario's.
 * @typedef {object} LessonResult
 * @property {Float32Array} a
 * @property {Float32Array} b
 * @property {Int16Array} neighbors
 * @property {Frames} frames
 * @property {boolean} own
 */

/**
 * A set of input rows: how many there are, and which of them are drawn.
 * @typedef {object} Marked
 * @property {number} count
 * @property {Int32Array} drawn
 */

/**
 * From the page. Which other keys it has depends on the action.
 * @typedef {object} Message
 * @property {string} action
 * @property {string} turn
 * @property {Record<string, any>} [values]
 * @property {Record<string, any>} [query]
 * @property {boolean} [add]
 * @property {boolean} [continues]
 * @property {number} [cluster]
 * @property {number[]} [to]
 * @property {number[][]} [rows]
 * @property {number} [number]
 * @property {number[]} [numbers]
 * @property {string[]} [kept]
 * @property {string} [text]
 */

/**
 * A note to the user, with its kind and the columns that it names.
 * @typedef {object} Note
 * @property {string} kind
 * @property {any[]} columns
 * @property {string} text
 */

/**
 * The default `result` payload.
 * @typedef {object} OnlyFrames
 * @property {Frames} frames
 */

/**
 * Curves over labelings that differ in one parameter. A curve's `best` is 1-based.
 * @typedef {object} ParameterSweep
 * @property {string} parameter
 * @property {any[]} labelings
 * @property {string[]} ticks
 * @property {Curve[]} curves
 */

/**
 * Every payload of any card, by its name. One that differs by card has no type here.
 * @typedef {object} Payloads
 * @property {About} about
 * @property {Earlier | null} baseline
 * @property {Columns | null} columns
 * @property {Course} course
 * @property {Describable} describable
 * @property {Descriptions} descriptions
 * @property {Diagnosis | null} diagnosis
 * @property {Doubts} doubts
 * @property {Edits} edits
 * @property {Foot} foot
 * @property {KCurves} k_curve
 * @property {Kept | null} kept
 * @property {Labelings | null} labelings
 * @property {Lesson} lesson
 * @property {Marked} marked
 * @property {Earlier | null} moved
 * @property {Track | null} objective_track
 * @property {Profile | null} profile
 * @property {Refit | null} refit
 * @property {any} result
 * @property {Scene} scene
 * @property {Track | null} sensitivity_track
 * @property {Shading} shading
 * @property {Stability} stability
 * @property {Sweep} sweep
 * @property {Why | null} why
 */

/**
 * The strongest of `total` lines. `pasted` has them tab-separated, for a spreadsheet.
 * @typedef {object} Profile
 * @property {ProfileLine[]} lines
 * @property {number} total
 * @property {number} rows
 * @property {string} statistic
 * @property {string} scales
 * @property {string} pasted
 */

/**
 * A column or a level, with a text for each cluster and for all rows.
 * @typedef {object} ProfileLine
 * @property {string} column
 * @property {string | null} level
 * @property {string | null} stem
 * @property {string} steps
 * @property {boolean} clustered
 * @property {boolean} far
 * @property {string[]} texts
 * @property {number[]} tints
 * @property {number[]} marks
 * @property {number[]} bases
 * @property {string[]} moves
 */

/**
 * A step of the lesson. `shows` holds the settings to apply when its answer is revealed.
 * @typedef {object} Puzzle
 * @property {string} scenario
 * @property {string} story
 * @property {Question[]} questions
 * @property {string} takeaway
 * @property {Record<string, any>} shows
 */

/**
 * A multiple-choice question. `right` is the correct choice's index, or None until known.
 * @typedef {object} Question
 * @property {string} question
 * @property {string[]} choices
 * @property {number | null} right
 * @property {string} answer
 */

/**
 * The page's data: both runs, the question of which wins, and the `right` choice's index.
 * @typedef {object} RaceResult
 * @property {Frames} frames
 * @property {string | null} scene
 * @property {number} alpha
 * @property {number} sensitivity
 * @property {Frames} kmeans
 * @property {string} question
 * @property {string[]} choices
 * @property {number} right
 * @property {string} verdict
 * @property {string} reasons
 */

/**
 * One of several labelings, and how it agrees with the one that is shown.
 * @typedef {object} RankingLine
 * @property {any} labeling
 * @property {string} name
 * @property {string} title
 * @property {Record<string, number | null>} figures
 * @property {string} problem
 * @property {number | null} agreement
 */

/**
 * A column, with the row's value and the means (`usual`) of its cluster and the runner-up.
 * @typedef {object} Reason
 * @property {string} name
 * @property {string} value
 * @property {string[]} usual
 * @property {number} contribution
 */

/**
 * What a reopened card shows: "saved" centres, a "refit" from them, or a "new" fit.
 * @typedef {object} Refit
 * @property {string} shows
 * @property {string[]} warnings
 */

/**
 * The head of an exported page. With `segments`, it is a whole report.
 * @typedef {object} Report
 * @property {string} title
 * @property {string} notes
 * @property {Segment[]} [segments]
 * @property {any} [profile]
 * @property {string[]} [diverging]
 * @property {string[]} [method]
 * @property {string[]} [cautions]
 */

/**
 * The page's data on the clustering. `is_run` is false for a merged or a saved one.
 * @typedef {object} RunResult
 * @property {Frames} frames
 * @property {number} alpha
 * @property {boolean} is_run
 */

/**
 * The scatter plot. The page's "row" indexes these arrays, and `rows` index the input.
 * @typedef {object} Scene
 * @property {number} total
 * @property {boolean} preview
 * @property {Int32Array} rows
 * @property {Int32Array | null} keys
 * @property {Float32Array} x
 * @property {Float32Array} y
 * @property {Int32Array} far
 * @property {Axis[]} axes
 * @property {boolean} faithful
 * @property {string} note
 * @property {Column} index
 * @property {Column[]} columns
 */

/**
 * One cluster in a report.
 * @typedef {object} Segment
 * @property {number} code
 * @property {string} name
 * @property {string} color
 * @property {number} size
 * @property {number} share
 * @property {number | null} total
 * @property {any} description
 * @property {number} silhouette
 * @property {number | null} stability
 * @property {boolean} is_unstable
 * @property {number[]} overlaps
 */

/**
 * The selector's fit at one k.
 * @typedef {object} SelectorResult
 * @property {Frames} frames
 * @property {number} k
 * @property {number} share
 */

/**
 * The drawn rows' values in the column that they are coloured by, if any.
 * @typedef {object} Shading
 * @property {Column | null} column
 */

/**
 * What never changes about a card. An exported page has a `grid`.
 * @typedef {object} Shell
 * @property {string} id
 * @property {string} title
 * @property {string} question
 * @property {string[]} shown
 * @property {string[]} folded
 * @property {string[]} payloads
 * @property {any} palette
 * @property {Record<string, any[]> | null} grid
 * @property {Report | null} report
 */

/**
 * Each cluster's stability, once known. The note explains it, or says why there is none.
 * @typedef {object} Stability
 * @property {(number | null)[] | null} values
 * @property {string} note
 * @property {string} grade
 */

/**
 * The state of the work. `turn` is the id of the last message that Python has handled.
 * @typedef {object} Status
 * @property {string} turn
 * @property {"" | "result" | "extras" | "picture"} next
 * @property {boolean} busy
 * @property {boolean} stopped
 * @property {number} picture
 * @property {number | null} fraction
 */

/**
 * The scores of the fit at one stop (position) of a slider.
 * @typedef {object} Stop
 * @property {number} sensitivity
 * @property {string} weighting
 * @property {number} alpha
 * @property {number} micro
 * @property {number} macro
 * @property {number} objective
 * @property {number} frame
 * @property {number} changed
 * @property {number | null} moved
 */

/**
 * The selector's sweep so far.
 * @typedef {object} Sweep
 * @property {number[]} ks
 * @property {Curve[]} curves
 * @property {string[]} notes
 * @property {Curve[]} evidence
 * @property {Record<string, Curve>} criteria
 * @property {number | null} truth
 * @property {Verdict | null} verdict
 * @property {Flows | null} flows
 * @property {boolean} done
 */

/**
 * The stops that are fitted so far, and the number of rows that they were fitted to.
 * @typedef {object} Track
 * @property {Stop[]} stops
 * @property {number} rows
 * @property {boolean} is_sample
 * @property {boolean} done
 */

/**
 * What sets a cluster apart in one column, with its distribution there and the rest's.
 * @typedef {object} Trait
 * @property {string} subject
 * @property {string} detail
 * @property {string} brief
 * @property {boolean} is_median
 * @property {number} strength
 * @property {boolean} clustered
 * @property {number[]} own
 * @property {number[]} rest
 */

/**
 * A raw value, its display text, and what it is parsed as (`became`) if that differs.
 * @typedef {object} Value
 * @property {string | number} value
 * @property {string} text
 * @property {string} became
 * @property {boolean} missing
 */

/**
 * The verdict, and the range of k that it suggests instead, if any.
 * @typedef {object} Verdict
 * @property {string} text
 * @property {number | null} best
 * @property {number[]} levels
 * @property {number[] | null} wider
 */

/**
 * The one selected row, with its cluster and the runner-up, or else why it has none.
 * @typedef {object} Why
 * @property {string} row
 * @property {number[]} clusters
 * @property {Reason[]} reasons
 * @property {string} problem
 */

export {};
