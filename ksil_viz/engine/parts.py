"""What a card is made of. A part is a value: what it declares, and a few plain functions."""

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
    """A request for other settings."""

    asked: Values
    before: Settings
    shown: Result | None  # the result on screen, which is final if a setting goes by its labels
    refits: bool = False  # whether the clusters may become others

    @property
    def is_opening(self) -> bool:
        """Whether these are the keywords that the card is made with."""
        return self.before.data is None

    def __contains__(self, name: str) -> bool:
        return name in self.asked


@dataclass(frozen=True)
class Revision:
    """A clustering on its way to a result, and the settings as they hold for it."""

    settings: Settings
    found: Clustering
    merged: Clustering
    clustering: Clustering

    def with_settings(self, **changes: Any) -> "Revision":
        """Return a copy with some other settings."""
        return replace(self, settings=self.settings.replace(**changes))


class Payload(NamedTuple):
    """What the page gets as ``state[name]``. The return type of ``make`` goes into ``types.js``.

    It is made again for each new result or, if it names some ``needs``, when one of those changes.
    They are add-ons, attributes of the result or the view, or settings. One that needs the "card"
    is passed that first.
    """

    name: str
    make: Callable[..., Any]  # of the result and the view
    needs: tuple[str, ...] = ()


class Import(NamedTuple):
    """A line of code that goes to the top."""

    module: str
    name: str


class File(NamedTuple):
    """What an action may return, for the page that asked to download."""

    name: str
    content: bytes


Code = Iterable[str | Import]
Arguments = Mapping[str, str | None]  # the source of each keyword, or None to leave it out


def _nothing(*_: Any) -> Any:
    return {}


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """What any part may declare."""

    settings: tuple[Setting, ...] = ()
    # Rewrites a request before it is checked: a model into its parameters, say.
    expand: Callable[[Change], Values] = _nothing
    # Returns the settings that must follow a request, which the given ones already have.
    follow: Callable[[Settings, Change], Values] = _nothing
    # Where the rows are drawn, given the add-ons' values. The last part that knows decides.
    plane: Callable[[Revision, Values], Projection | None] | None = None
    payloads: tuple[Payload, ...] = ()
    # By name: what a message from the page does to the session, and the rows that a click means.
    actions: Mapping[str, Callable[[Any, Any], File | None]] = field(default_factory=dict)
    queries: Mapping[str, Callable[[Result, View, Values], Array]] = field(default_factory=dict)
    code: Callable[[Result], Code] = _nothing  # its piece of `to_code`
    # For the reopening line, where a setting's plain value, if not the default, would not do.
    arguments: Callable[[Result], Arguments] = _nothing

    def but(self, *settings: Setting, **fields: Any) -> Self:
        """Return a copy with other fields, and with more settings or other ones of a name."""
        by_name = {each.name: each for each in (*self.settings, *settings)}
        return replace(self, settings=tuple(by_name.values()), **fields)


@dataclass(frozen=True, eq=False, kw_only=True)
class Source(Part):
    """The rows. It keeps the setting ``data`` as a `GivenTable`."""

    rows: Callable[[Settings], Rows]
    # Returns what the rows were in fact prepared with, in place of "auto" and None.
    settled: Callable[[Rows, Settings], Values] = _nothing
    notes: Callable[[Result], Iterable[Note]] = _nothing


@dataclass(frozen=True, eq=False, kw_only=True)
class Clusterer(Part):
    """Rows to a clustering. It gets, and is cached by, its own settings and those it ``reads``."""

    cluster: Callable[[Rows, Settings, Workers], Steps[Clustering]]
    reads: tuple[str, ...] = ()
    # Draws about so many rows for a preview, the same ones every time.
    sample: Callable[[Rows, Settings, int], Rows] = lambda rows, _, count: rows.even_sample(count)


@dataclass(frozen=True, eq=False, kw_only=True)
class AddOn(Part):
    """One more thing about a clustering.

    ``compute(*needs, *hints, settings, workers)`` is slow work, done once the controls rest. It
    yields how far it is as a float, or else its value so far, and returns ``result.extras[name]``.
    It is cached by its ``needs``, which are "rows", "space", "found", "merged", "clustering" or
    earlier add-ons, and by the settings that it ``reads``. It is passed no others.
    """

    name: str
    compute: Callable[..., Generator[Any, None, Any]] | None = None
    needs: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()  # like needs, but any will do
    initial: Callable[..., Any] | None = None  # its value before any work, from needs and settings
    when: Callable[[Settings], bool] = lambda _: True
    awaited: bool = False  # the card is busy until it is done
    # By the name of a true-or-false setting: while that is true, the function turns the add-on's
    # value into other settings, such as the best k, before the fit. It may need only "rows".
    choose: Mapping[str, Callable[[Any, Rows, Settings], Values]] = field(default_factory=dict)
    # Work that a result waits for, in steps if it can be slow.
    revise: Callable[[Revision, Workers], Revision | Steps[Revision]] | None = None
    panel: Path | None = None  # a module whose default export makes a panel, in any card
