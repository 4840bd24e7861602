"""A card is a value that lists its parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import overlap
from ksil_core.wording import count
from ksil_viz.engine.parts import AddOn, Change, Clusterer, Part, Source
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Items, Pairs, Setting, Settings, Values, brief
from ksil_viz.engine.snapshot import Snapshot
from ksil_viz.geometry import palette

Grid = Mapping[str, Sequence[Any]]

EXPORTED = Setting("exported", incidental=True)  # an `Export`, or None in a live card
ASKED = Setting("asked", ())  # the names in the last request, until its final result is in


def _frozen_palette(_: str, value: Any, __: Settings) -> Any:
    own = palette.checked(value)
    return (
        Pairs(own.items())
        if isinstance(own, dict)
        else Items(own)
        if isinstance(own, list)
        else own
    )


PALETTE = Setting(
    "palette",
    doc="The clusters' colours: a list, a dict by name or a colormap's name, or else an AnnData's.",
    check=_frozen_palette,
    incidental=True,
)


class Plot(NamedTuple):
    """A panel of a card's figure."""

    draw: Callable[[Any, Result, View], Any]  # on a matplotlib Axes
    needs: tuple[str, ...] = ()  # add-ons
    width: float = 1  # beside the others in its row


@dataclass(frozen=True, eq=False, kw_only=True)
class Card:
    """A source, a clusterer and add-ons, and how they are shown. Add-ons work in their order."""

    source: Source
    clusterer: Clusterer
    addons: tuple[AddOn, ...] = ()
    name: str  # of the widget's class
    title: str
    question: str
    layout: Path  # a module whose default export lays out the panels
    plots: Mapping[str, Plot]
    drawn: tuple[str, ...] = ("silhouette", "map")  # the plots of its usual figure
    asks: Callable[[Result], Sequence[Plot]] = lambda _: ()  # a saved picture that tells no answer
    shown: tuple[str, ...] = ()  # the controls at the top, in order; the others fold away
    placed: tuple[str, ...] = ()  # controls that the layout puts beside a panel
    stated: Callable[[Settings], Sequence[str]] | None = None  # in a caption; by default `shown`
    grid: Callable[[Result], Grid] = lambda _: {}  # the settings that work in an exported page
    last_frame: Callable[[Result], int] = lambda result: result.clustering.n_frames - 1
    keeps_frame: bool = False  # from one result to the next, rather than show each one's best
    # Of a hand-out: the settings that it opens on, whatever was on screen. It has every preset.
    beginning: Values | None = None

    @property
    def parts(self) -> tuple[Part, ...]:
        """All of them, in order."""
        return self.source, self.clusterer, *self.addons

    @cached_property
    def settings(self) -> dict[str, Setting]:
        """Every setting by name, in the order in which they are checked."""
        own = (each for part in self.parts for each in part.settings)
        return {each.name: each for each in (EXPORTED, ASKED, *own, PALETTE)}

    @cached_property
    def traits(self) -> dict[str, Setting]:
        """The settings that users can change."""
        return {name: each for name, each in self.settings.items() if each.is_trait}

    @cached_property
    def controls(self) -> dict[str, Setting]:
        """The settings that the page has a control for."""
        return {name: each for name, each in self.traits.items() if each.control}

    def opened(self, given: Values) -> Settings:
        """Check a widget's keywords, and return the settings that it begins with."""
        defaults = Settings({name: each.initial for name, each in self.settings.items()})
        return self.changed(defaults, given)

    def changed(self, before: Settings, asked: Values, shown: Result | None = None) -> Settings:
        """Check a request, and return the settings with it and with all that follows from it."""
        if unknown := [name for name in asked if name not in self.settings]:
            raise self.no_such_setting(unknown[0])
        for part in self.parts:
            asked = asked | part.expand(Change(asked, before, shown))
        for name, setting in self.settings.items():
            if setting.presets and name in asked:
                asked = setting.presets[setting.checked(asked[name], before)] | asked
        settings = before.replace(asked=tuple(asked))
        for name, setting in self.settings.items():
            if name in asked:
                settings = settings.replace(**{name: setting.checked(asked[name], settings)})
        refits = not all(self.settings[name].incidental for name in asked)
        change = Change({name: settings[name] for name in asked}, before, shown, refits)
        for part in self.parts:
            settings = settings.replace(**part.follow(settings, change))
        return settings

    def differing(self, own: Settings, other: Settings) -> Values:
        """Return those settings of the clustering in which one differs from another. Not edits."""
        names = (name for name, each in self.traits.items() if not each.incidental)
        return {
            name: own[name] for name in names if name != "excluded" and own[name] != other[name]
        }

    def no_such_setting(self, name: str) -> TypeError:
        """Return the error for a name that is no setting's."""
        return TypeError(f"{self.name} has no setting {name!r}. It has {', '.join(self.traits)}.")

    def awaited(self, settings: Settings) -> list[str]:
        """Name the add-ons that the card is for. Until they are done, it says that it is busy."""
        return [each.name for each in self.addons if each.awaited and each.when(settings)]

    def wanted(self, settings: Settings) -> list[str]:
        """Name those too that speak of the clusters. The rest only look at other settings."""
        return self.awaited(settings) + [e.name for e in self.addons if e.needs != ("rows",)]

    def caption(self, result: Result) -> str:
        """State a result's settings in a line, for a picture that will be seen without its card."""
        settings, excluded = result.settings, len(result.dataset.excluded)
        always = self.stated(settings) if self.stated else self.shown
        stated = [
            # A preset goes by its title, since its name may tell how a lesson comes out.
            dict(each.offered(result))[settings[name]]
            if each.presets
            else f"{name}={brief(settings[name])}"
            for name, each in self.controls.items()
            if not (each.incidental or each.page_only or name == "features")
            and (name in always or settings[name] != each.initial)
        ]
        left_out = [f"{count(excluded, 'row')} excluded"] if excluded else []
        return " · ".join(filter(None, [self.title, *stated, *left_out, result.dataset.counting]))

    def view(self, result: Result, after: tuple[Result, View] | None = None) -> View:
        """Return the view that a result opens in, by itself or ``after`` another was looked at."""
        clustering = result.clustering
        slots = clustering.slots or tuple(range(len(clustering.answer.names)))
        if after is None:
            return View(slots, 0 if self.keeps_frame else clustering.best)
        before, view = after
        view = replace(view, selection=_carried(view.selection, before, result))
        if before.merged is result.merged:
            return view
        kept = view.frame if before.settings.data is result.settings.data else 0
        frame = min(kept, self.last_frame(result)) if self.keeps_frame else clustering.best
        last = Snapshot("move", before.clustering, before.settings, view.slots)
        # Coming back to a pin's k brings back its colours, wherever the way there has led.
        source = view.pin if view.pin and len(view.pin.slots) == len(slots) else last
        return replace(
            view,
            slots=clustering.slots or _inherited(source, result),
            frame=frame,
            previous=last if before.final else view.previous,
        )


def _carried(selection: Array, before: Result, after: Result) -> Array:
    """Follow selected rows from one result to the next."""
    old, new = before.settings.data.keys, after.settings.data.keys
    if old is None or new is None or old is new:
        return selection
    return np.flatnonzero(np.isin(new, old[selection]))


def _inherited(before: Snapshot, after: Result) -> tuple[int, ...]:
    """Find for each cluster the colour and place of the one that it mostly was."""
    own = Snapshot("move", after.clustering)
    # The fewer drawn rows of the two, which the other mostly has too.
    rows = min((e.clustering.input_rows[e.clustering.drawn] for e in (before, own)), key=len)
    shape = len(before.slots), len(after.clustering.answer.names)
    shared = overlap(before.codes_at(rows), own.codes_at(rows), shape)
    return tuple(palette.inherit_slots(shared, before.slots))
