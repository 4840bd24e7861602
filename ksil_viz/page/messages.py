"""The types of the data ("payloads") and messages that all widgets exchange with the browser.

``frontend/lib/types.js`` is written from all of them, by ``make types``.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict


class Packed(TypedDict):
    """An array as bytes. The page sees a typed array in its place."""

    dtype: str
    bytes: bytes


Uint8 = Annotated[Packed, "Uint8Array"]
Int16 = Annotated[Packed, "Int16Array"]
Int32 = Annotated[Packed, "Int32Array"]
Float32 = Annotated[Packed, "Float32Array"]
Float64 = Annotated[Packed, "Float64Array"]
Codes = Annotated[Packed, "Int8Array | Int16Array"]


class Note(TypedDict):
    """A note to the user, with its kind and the columns that it names."""

    kind: str
    columns: list[Any]
    text: str


class Control(TypedDict):
    """A setting's control. ``extra`` holds the options specific to its ``kind``."""

    name: str
    kind: str
    label: str
    hint: str
    min: float
    max: float
    step: float
    page_only: bool
    presets: dict[str, dict[str, Any]]  # what each option sets as well
    options: list[list[Any]]
    extra: dict[str, Any]


class Segment(TypedDict):
    """One cluster in a report."""

    code: int
    name: str
    color: str
    size: int
    share: float
    total: float | None  # its sample weight
    description: Any
    silhouette: float
    stability: float | None
    is_unstable: bool
    overlaps: list[int]


class Report(TypedDict):
    """The head of an exported page. With ``segments``, it is a whole report."""

    title: str
    notes: str
    segments: NotRequired[list[Segment]]
    profile: NotRequired[Any]
    diverging: NotRequired[list[str]]
    method: NotRequired[list[str]]
    cautions: NotRequired[list[str]]


class Shell(TypedDict):
    """What never changes about a card. An exported page has a ``grid``."""

    id: str
    title: str
    question: str
    shown: list[str]
    folded: list[str]
    payloads: list[str]
    palette: Any
    grid: dict[str, list[Any]] | None
    report: Report | None


class Column(TypedDict):
    """The drawn rows' values: numbers, or codes into ``words``."""

    name: str
    values: Annotated[Packed, "Float64Array | Int32Array"]
    words: list[str] | None


class Axis(TypedDict):
    """An axis of the map, and the whole table's ``extent`` along it."""

    title: str
    offset: float
    factor: float
    knee: float | None  # where an asinh scale turns logarithmic
    extent: list[float]
    is_column: bool
    levels: list[str]


class Scene(TypedDict):
    """The scatter plot. The page's "row" indexes these arrays, and ``rows`` index the input."""

    total: int
    preview: bool
    rows: Int32
    keys: Int32 | None  # a number that each row keeps, if rows come and go with the settings
    x: Float32
    y: Float32
    far: Int32  # the outliers, which are drawn clipped to the map's edge
    axes: list[Axis]
    faithful: bool  # the plot is the whole space, so its distances are true
    note: str
    index: Column
    columns: list[Column]


class Frames(TypedDict):
    """A partition of the drawn rows for each of ``count`` iterations, concatenated per array."""

    count: int
    best: int
    converged: bool
    refused: list[bool]  # by K-Sil's guard
    names: list[str]
    members: list[list[Any]]  # the labels in each cluster, which are several after a merge
    slots: list[int]  # colour indices, which clusters keep from one result to the next
    colors: list[str]
    order: list[int]
    codes: Codes  # each row's cluster, or -1 for noise
    values: Int16  # each row's silhouette
    sizes: Int32
    totals: Float64  # the clusters' sample weights, or else their sizes
    counting: str  # "weighted", or "unweighted" where a column looks like a weight
    means: Float64
    weights: Uint8 | None
    centers: Float32 | None
    outlines: Int16 | None  # each cluster's silhouette quantiles, if only a sample is drawn
    caveats: list[list[Note]]
    metric: str


class OnlyFrames(TypedDict):
    """The default ``result`` payload."""

    frames: Frames


class Marked(TypedDict):
    """A set of input rows: how many there are, and which of them are drawn."""

    count: int
    drawn: Int32


class RowScores(TypedDict):
    """Each drawn row's a, b and neighbour."""

    a: Float32
    b: Float32
    neighbors: Int16


class Curve(TypedDict):
    """Values over k, with a band from ``low`` to ``high``. ``name`` also picks the line's style."""

    name: str
    values: list[float | None]
    best: int | None
    low: list[float | None] | None
    high: list[float | None] | None


class Curves(TypedDict):
    """Curves over k, the main one first."""

    ks: list[int]
    curves: list[Curve]
    notes: list[str]


class Flows(TypedDict):
    """A Sankey diagram: how many rows go from each stream to each at the next level.

    A level's streams are its clusters, with their ``colors``, then its ``others``, such as noise.
    """

    ticks: list[str]
    axis: str
    chosen: int | None
    counts: list[list[list[int]]]
    colors: list[list[str]]
    others: list[list[str]]


class About(TypedDict):
    """A result's notes, caption and code, and the controls with their present options."""

    controls: dict[str, Control]
    notes: list[Note]
    caption: str
    code: str


class Status(TypedDict):
    """The state of the work. ``turn`` is the id of the last message that Python has handled."""

    turn: str
    next: Literal["", "result", "extras", "picture"]
    busy: bool
    stopped: bool
    picture: int  # how often the saved picture has been written
    fraction: float | None


class Message(TypedDict):
    """From the page. Which other keys it has depends on the action."""

    action: str
    turn: str
    values: NotRequired[dict[str, Any]]
    query: NotRequired[dict[str, Any]]
    add: NotRequired[bool]
    continues: NotRequired[bool]  # the same drag as the last change
    cluster: NotRequired[int]
    to: NotRequired[list[float]]
    rows: NotRequired[list[list[int]]]
    number: NotRequired[int]
    numbers: NotRequired[list[int]]
    kept: NotRequired[list[str]]
    text: NotRequired[str]
