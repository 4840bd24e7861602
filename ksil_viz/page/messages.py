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
    presets: dict[str, dict[str, Any]]  # what each option sets as well
    options: list[list[Any]]
    extra: dict[str, Any]


class Report(TypedDict):
    """The head of an exported page that is to be read from the top."""

    title: str
    notes: str
    summary: list[str]


class Shell(TypedDict):
    """What never changes about a card. An exported page has a ``grid``."""

    id: str
    title: str
    question: str
    shown: list[str]
    folded: list[str]
    palette: dict[str, Any]
    grid: dict[str, list[Any]] | None
    report: Report | None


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
    levels: list[str]


class Scene(TypedDict):
    """The drawn rows. A "row" in the page is a place in these arrays; ``rows`` are input's."""

    total: int
    preview: bool
    rows: Packed
    keys: Packed | None  # a number that each row keeps, if rows come and go with the settings
    x: Packed
    y: Packed
    axes: list[Axis]
    faithful: bool
    note: str
    index: Column
    columns: list[Column]


class Frames(TypedDict):
    """``count`` partitions of the drawn rows, one after another in each array."""

    count: int
    best: int
    converged: bool
    refused: list[bool]
    names: list[str]
    members: list[list[Any]]  # the labels in each cluster, which are several after a merge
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
    """A finding, with its rows, and the two clusters that it calls one cloud, if it does."""

    halves: list[int]


class Trait(TypedDict):
    """What sets a cluster apart in one column, with its distribution there and the rest's."""

    subject: str
    detail: str
    clustered: bool
    own: list[float]
    rest: list[float]


class Example(TypedDict):
    """A typical row: its position in the input, its index, and what hovering would show."""

    row: int
    name: str
    cells: list[list[str]]


class Portrait(TypedDict):
    """What one cluster is."""

    traits: list[Trait]
    suggestion: str
    typical: list[Example]
    neighbor: int
    contrast: Trait | None


class Account(TypedDict):
    """What is said of the clusters. There are no portraits until the controls have rested."""

    portraits: list[Portrait]
    findings: list[Finding]
    sampled: bool  # whether the traits' figures are estimates
    stability: list[float | None] | None
    stability_note: str


class Shading(TypedDict):
    """The drawn rows' values in the column that they are coloured by, if any."""

    column: Column | None


class Comparison(TypedDict):
    """The clusters against known classes."""

    name: str
    values: list[str]
    counts: Packed
    codes: Packed
    has_noise: bool  # then it has the last line of ``counts``
    scores: dict[str, float]


class RunResult(TypedDict):
    """The explorer's clustering, with k-means' scores beside it."""

    frames: Frames
    alpha: float
    baseline: dict[str, float] | None


class RaceResult(TypedDict):
    """The player's two runs."""

    frames: Frames
    alpha: float
    kmeans: Frames
    verdict: str
    reasons: str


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
    comparison: Comparison | None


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


class Puzzle(TypedDict):
    """A scenario's question. Until its answer is known, ``right`` is None."""

    scenario: str
    story: str
    question: str
    choices: list[str]
    right: int | None
    answer: str
    shows: dict[str, Any]


class LessonExtras(Curves):
    """The lesson's curves, and the scenario that these very rows are, if any."""

    puzzle: Puzzle | None


class Flows(TypedDict):
    """The rows that go from each stream to each at the next level.

    A level's streams are its clusters, with their ``colors``, then its ``rests``, such as noise.
    """

    ticks: list[str]
    axis: str
    chosen: int | None
    counts: list[list[list[int]]]
    colors: list[list[str]]
    rests: list[list[str]]


class Standing(TypedDict):
    """One of several labelings, and how it agrees with the one that is shown."""

    labeling: Any
    name: str
    figures: dict[str, float | None]
    problem: str
    agreement: float | None
    differing: Marked | None


class ParameterSweep(TypedDict):
    """Curves over labelings that differ in one parameter. A ``best`` counts them from 1."""

    parameter: str
    labelings: list[Any]
    ticks: list[str]
    curves: list[Curve]


class Standings(TypedDict):
    """The inspector's labelings, best first."""

    lines: list[Standing]
    note: str
    sweep: ParameterSweep | None
    flows: Flows | None
    done: bool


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


class Edit(TypedDict):
    """One thing that the user did to the clustering, and the labels that it named, if any."""

    text: str
    labels: list[Any]


class About(TypedDict):
    """The words around a result, and the controls as they now are."""

    controls: dict[str, Control]
    notes: list[Note]
    edits: list[Edit]
    caption: str
    code: str


class Status(TypedDict):
    """Where the work stands. ``turn`` is that of the last message that Python has dealt with."""

    turn: str
    next: Literal["", "result", "extras", "picture"]
    busy: bool
    stopped: bool
    can_undo: bool
    fraction: float | None


class Message(TypedDict):
    """From the page. Which other keys it has depends on the action."""

    action: Literal[
        "ping",
        "change",
        "step",
        "stop",
        "resume",
        "select",
        "drag",
        "look",
        "name",
        "exclude",
        "undo",
    ]
    turn: str
    values: NotRequired[dict[str, Any]]
    query: NotRequired[dict[str, Any]]
    add: NotRequired[bool]
    cluster: NotRequired[int]
    to: NotRequired[list[float]]
    labels: NotRequired[list[Any]]
    text: NotRequired[str]
