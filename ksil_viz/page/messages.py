"""What crosses to the page and back. ``frontend/lib/types.js`` declares the same, name for name."""

from typing import Any, Literal, NotRequired, TypedDict


class Packed(TypedDict):
    """An array as bytes. The page sees a typed array in its place."""

    dtype: str
    bytes: bytes


class Note(TypedDict):
    """A sentence, with what kind it is and the columns that it names."""

    kind: str
    columns: list[Any]
    text: str


class Control(TypedDict):
    """A setting's control. ``extra`` holds what only its kind of control knows of."""

    name: str
    kind: str
    label: str
    hint: str
    min: float
    max: float
    step: float
    page_only: bool
    options: list[list[Any]]
    extra: dict[str, Any]


class Shell(TypedDict):
    """What never changes about a card. An exported page has a ``grid``."""

    id: str
    title: str
    question: str
    shown: list[str]
    folded: list[str]
    palette: dict[str, Any]
    scenarios: dict[str, Any]
    grid: dict[str, list[Any]] | None


class Column(TypedDict):
    """The drawn rows' values: numbers, or codes into ``words``."""

    name: str
    values: Packed
    words: list[str] | None


class Axis(TypedDict):
    """An axis of the plane, and the whole table's ``extent`` along it."""

    title: str
    offset: float
    factor: float
    knee: float | None
    extent: list[float]
    is_column: bool


class Scene(TypedDict):
    """The drawn rows. A "row" in the page is a place in these arrays; ``rows`` are input's."""

    total: int
    preview: bool
    rows: Packed
    x: Packed
    y: Packed
    axes: list[Axis]
    faithful: bool
    index: Column
    columns: list[Column]


class Frames(TypedDict):
    """``count`` partitions of the drawn rows, one after another in each array."""

    count: int
    best: int
    converged: bool
    refused: list[bool]
    names: list[str]
    colors: list[str]
    order: list[int]
    codes: Packed
    values: Packed
    sizes: Packed
    means: Packed
    weights: Packed | None
    centers: Packed | None
    outlines: Packed | None
    caveats: list[list[Note]]
    metric: str


class Marked(TypedDict):
    """Some input rows: how many there are, and which of the drawn ones."""

    count: int
    drawn: Packed


class Finding(Note, Marked):
    """A finding, with its rows."""


class Profiles(TypedDict):
    """The most telling features' means."""

    features: list[str]
    total: int
    means: list[list[float]]
    deviations: list[list[float]]
    overall: list[float]


class Comparison(TypedDict):
    """The clusters against known classes."""

    name: str
    values: list[str]
    counts: Packed
    codes: Packed
    scores: dict[str, float]


class Labeling(TypedDict):
    """One of several labelings, in a line."""

    name: str
    k: int
    micro: float
    macro: float
    caveats: list[Note]


class RunResult(TypedDict):
    """The explorer's clustering, with k-means' scores beside it."""

    frames: Frames
    alpha: float
    baseline: dict[str, float]


class RaceResult(TypedDict):
    """The player's two runs."""

    frames: Frames
    alpha: float
    kmeans: Frames


class SelectorResult(TypedDict):
    """The selector's fit at one k."""

    frames: Frames
    k: int
    share: float


class Working(TypedDict):
    """A clustering with each drawn row's a, b and neighbour."""

    frames: Frames
    a: Packed
    b: Packed
    neighbors: Packed


class LessonResult(Working):
    """The lesson's points: a scenario's, or the teacher's ``own``."""

    own: bool


class Diagnosis(Working):
    """The inspector's tables."""

    clusters: dict[str, list[float]]
    leaning: Packed
    crossing: Packed
    findings: list[Finding]
    profiles: Profiles | None
    comparison: Comparison | None
    labelings: list[Labeling]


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
    """The rows that go from each cluster to each at the next k."""

    ks: list[int]
    counts: list[list[list[int]]]
    colors: list[list[str]]


class Verdict(TypedDict):
    """The verdict, and the range of k that it suggests instead, if any."""

    kind: str
    text: str
    wider: list[int] | None


class Sweep(Curves):
    """The selector's sweep so far."""

    criteria: dict[str, Curve]
    truth: int | None
    verdict: Verdict | None
    flows: Flows | None
    done: bool


class About(TypedDict):
    """The words around a result, and the controls as they now are."""

    controls: dict[str, Control]
    notes: list[Note]
    caption: str
    code: str


class Status(TypedDict):
    """Where the work stands. ``turn`` is that of the last message that Python has dealt with."""

    turn: str
    next: Literal["", "result", "extras", "picture"]
    busy: bool
    stopped: bool
    fraction: float | None


class Message(TypedDict):
    """From the page. Which other keys it has depends on the action."""

    action: Literal["ping", "change", "step", "stop", "resume", "select", "drag", "look"]
    turn: str
    values: NotRequired[dict[str, Any]]
    query: NotRequired[dict[str, Any]]
    add: NotRequired[bool]
    cluster: NotRequired[int]
    to: NotRequired[list[float]]
