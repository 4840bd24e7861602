"""The stateless parts that a widget is declared from: a data source, a clusterer and add-ons."""

from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from ksil_core.arrays import Array
from ksil_core.data.notes import Note
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Setting, Settings, Values
from ksil_viz.geometry.projection import Projection


@dataclass(frozen=True)
class Change:
    """A request to change some settings. ``name in change`` tells whether it names one."""

    asked: Values  # the new values, by name
    before: Settings
    shown: Result | None  # the result on screen; final if an asked setting ``needs_final``
    refits: bool = False  # whether it needs a new fit

    @property
    def is_opening(self) -> bool:
        """Whether the request is the keywords that the widget was made with."""
        return self.before.data is None

    def __contains__(self, name: str) -> bool:
        return name in self.asked


@dataclass(frozen=True)
class Revision:
    """A `Result` in the making: its first four fields, which add-ons can still ``revise``."""

    settings: Settings
    found: Clustering
    merged: Clustering
    clustering: Clustering

    def with_settings(self, **changes: Any) -> "Revision":
        """Return a copy with some other settings."""
        return replace(self, settings=self.settings.replace(**changes))


class Payload(NamedTuple):
    """Data for the browser, which JavaScript reads as ``state[name]``.

    ``make`` builds it, and its return type goes into ``types.js``. It runs for each new result or,
    given ``needs``, only when one of those changes: add-ons, settings, or fields of the result or
    the view. With "card" among them, ``make`` is passed the card first.
    """

    name: str
    make: Callable[..., Any]  # of the result and the view
    needs: tuple[str, ...] = ()


class Import(NamedTuple):
    """An import that generated code needs. `to_code` gathers these at the top."""

    module: str
    name: str


class File(NamedTuple):
    """A download, which an action may return."""

    name: str
    content: bytes


Code = Iterable[str | Import]
Arguments = Mapping[str, str | None]  # each keyword's source code, or None to leave it out


def _nothing(*_: Any) -> Any:
    return {}


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """The settings and hooks that a source, a clusterer or an add-on may declare."""

    settings: tuple[Setting, ...] = ()
    # Returns values to add to a change before validation, such as a given model's parameters.
    expand: Callable[[Change], Values] = _nothing
    # Given the settings after a request, returns those that must change along with it.
    follow: Callable[[Settings, Change], Values] = _nothing
    # Returns the scatter plot's projection, given the add-ons' values. The last part's wins.
    projection: Callable[[Revision, Values], Projection | None] | None = None
    payloads: tuple[Payload, ...] = ()
    # By name: handlers of the page's messages, and functions that find the rows a click selects.
    actions: Mapping[str, Callable[[Any, Any], File | None]] = field(default_factory=dict)
    queries: Mapping[str, Callable[[Result, View, Values], Array]] = field(default_factory=dict)
    code: Callable[[Result], Code] = _nothing  # its lines of `to_code`
    # Overrides keywords of the call that reopens the card. By default, changed values are written.
    arguments: Callable[[Result], Arguments] = _nothing

    def but(self, *settings: Setting, **fields: Any) -> Self:
        """Return a copy with other fields, and with settings added or replaced by name."""
        by_name = {each.name: each for each in (*self.settings, *settings)}
        return replace(self, settings=tuple(by_name.values()), **fields)


@dataclass(frozen=True, eq=False, kw_only=True)
class Source(Part):
    """Prepares the rows to cluster. It stores the setting ``data`` as a `GivenTable`."""

    rows: Callable[[Settings], Rows]
    # Returns the values that were chosen for settings of "auto" or None.
    resolve_auto: Callable[[Rows, Settings], Values] = _nothing
    notes: Callable[[Result], Iterable[Note]] = _nothing


@dataclass(frozen=True, eq=False, kw_only=True)
class Clusterer(Part):
    """Clusters the rows. It is passed, and cached by, its own settings and those it ``reads``."""

    cluster: Callable[[Rows, Settings, Workers], Steps[Clustering]]
    reads: tuple[str, ...] = ()
    # Samples roughly ``count`` rows for a preview, the same ones every time.
    sample: Callable[[Rows, Settings, int], Rows] = lambda rows, _, count: rows.even_sample(count)


@dataclass(frozen=True, eq=False, kw_only=True)
class AddOn(Part):
    """An optional feature of a card, such as the profile or the names.

    ``compute(*needs, *hints, settings, workers)`` is a generator that runs while the user is idle.
    It yields its progress as a float, or its value so far, and returns ``result.extras[name]``.
    That value is cached by the ``needs`` and by the settings in ``reads``.
    """

    name: str
    compute: Callable[..., Generator[Any, None, Any]] | None = None
    # The inputs: "rows", "space", a clustering of `Result` by its field's name, or earlier add-ons.
    needs: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()  # the only settings that ``compute`` is passed
    hints: tuple[str, ...] = ()  # passed like needs, but a change of them reruns nothing
    initial: Callable[..., Any] | None = None  # its value before any work, from needs and settings
    when: Callable[[Settings], bool] = lambda _: True  # whether to compute at all
    awaited: bool = False  # the card is busy until it is done
    # Keyed by a boolean setting. While that is true, the function turns the add-on's value into
    # other settings, such as the best k, before the fit. Such an add-on may need only "rows".
    choose: Mapping[str, Callable[[Any, Rows, Settings], Values]] = field(default_factory=dict)
    # Changes each clustering or its settings before it is shown, in steps if that can be slow.
    revise: Callable[[Revision, Workers], Revision | Steps[Revision]] | None = None
    panel: Path | None = None  # a JavaScript module whose default export makes its panel
