"""A `Card` declares one widget: its data source, clusterer, add-ons (features) and layout."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.wording import count
from ksil_viz.engine.parts import AddOn, Change, Clusterer, Part, Source
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Setting, Settings, Values, format_value, frozen, thawed
from ksil_viz.engine.snapshot import Snapshot
from ksil_viz.geometry import palette

Grid = Mapping[str, Sequence[Any]]

EXPORTED = Setting("exported", incidental=True)  # an `Export` in an HTML export, else None
ASKED = Setting("asked", ())  # the settings that the last change named, until its fit is final
PALETTE = Setting(
    "palette",
    doc="The clusters' colours: a list, a dict by name or a colormap's name, or else an AnnData's.",
    check=lambda _, value, __: frozen(palette.check_palette(value)),
    incidental=True,
)


class Plot(NamedTuple):
    """One subplot of a card's matplotlib figure."""

    draw: Callable[[Any, Result, View], Any]  # on a matplotlib Axes
    needs: tuple[str, ...] = ()  # the add-ons whose values it draws
    width: float = 1  # relative to the others in its row


@dataclass(frozen=True, eq=False, kw_only=True)
class Card:
    """A widget's definition, which also validates changes of settings. Add-ons run in order."""

    source: Source
    clusterer: Clusterer
    addons: tuple[AddOn, ...] = ()
    name: str  # of the widget's class
    title: str
    question: str  # that the widget answers, shown in its header
    layout: Path  # a JavaScript module whose default export lays out the panels
    plots: Mapping[str, Plot]
    default_plots: tuple[str, ...] = ("silhouette", "map")  # what `figure` draws by default
    # For a quiz: the plots to save in the notebook instead, which do not show the answer.
    quiz_plots: Callable[[Result], Sequence[Plot]] = lambda _: ()
    shown: tuple[str, ...] = ()  # the controls at the top, in order; the others fold away
    placed: tuple[str, ...] = ()  # controls that the layout puts beside a panel
    in_caption: Callable[[Settings], Sequence[str]] | None = None  # always stated; default `shown`
    grid: Callable[[Result], Grid] = lambda _: {}  # the default ``grid`` of `to_html`
    last_frame: Callable[[Result], int] = lambda result: result.clustering.n_frames - 1
    keeps_frame: bool = False  # a new result stays on the iteration shown, instead of its best
    # For a lesson: the settings that an exported page starts with. The page offers every preset.
    lesson_start: Values | None = None

    @property
    def parts(self) -> tuple[Part, ...]:
        """The source, the clusterer and the add-ons, in order."""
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

    def initial_settings(self, given: Values) -> Settings:
        """Validate the constructor's keywords, and fill in the other settings' defaults."""
        defaults = Settings({name: each.initial for name, each in self.settings.items()})
        return self.apply_change(defaults, given)

    def apply_change(self, old: Settings, asked: Values, shown: Result | None = None) -> Settings:
        """Validate the ``asked`` values, and apply them with presets and dependent changes."""
        if unknown := [name for name in asked if name not in self.settings]:
            raise self.no_such_setting(unknown[0])
        for part in self.parts:
            asked = asked | part.expand(Change(asked, old, shown))
        for name, setting in self.settings.items():
            if setting.presets and name in asked:
                asked = setting.presets[setting.checked(asked[name], old)] | asked
        settings = old.replace(asked=tuple(asked))
        for name, setting in self.settings.items():
            if name in asked:
                settings = settings.replace(**{name: setting.checked(asked[name], settings)})
        refits = not all(self.settings[name].incidental for name in asked)
        change = Change({name: settings[name] for name in asked}, old, shown, refits)
        for part in self.parts:
            settings = settings.replace(**part.follow(settings, change))
        return settings

    def differences(self, own: Settings, other: Settings) -> Values:
        """Return ``own``'s values of the fit's settings that differ in ``other``, except edits."""
        names = (n for n, each in self.traits.items() if not each.incidental and n != "excluded")
        return {name: thawed(own[name]) for name in names if own[name] != other[name]}

    def no_such_setting(self, name: str) -> TypeError:
        """Return the error for an unknown setting."""
        return TypeError(f"{self.name} has no setting {name!r}. It has {', '.join(self.traits)}.")

    def awaited(self, settings: Settings) -> list[str]:
        """Name the add-ons that keep the card busy until they are done."""
        return [each.name for each in self.addons if each.awaited and each.when(settings)]

    def priority_addons(self, settings: Settings) -> list[str]:
        """Name the awaited add-ons and those about these clusters, which the user sees first."""
        return self.awaited(settings) + [e.name for e in self.addons if e.needs != ("rows",)]

    def caption(self, result: Result) -> str:
        """Summarise a result's settings in one line, as the caption of a figure."""
        settings, excluded = result.settings, len(result.dataset.excluded)
        always = self.in_caption(settings) if self.in_caption else self.shown
        stated = [
            # A preset is stated by its title, since its name may give away a lesson's answer.
            dict(each.options_for(result))[settings[name]]
            if each.presets
            else f"{name}={format_value(settings[name])}"
            for name, each in self.controls.items()
            if not (each.incidental or each.page_only or name == "features")
            and (name in always or settings[name] != each.initial)
        ]
        left_out = [f"{count(excluded, 'row')} excluded"] if excluded else []
        return " · ".join(filter(None, [self.title, *stated, *left_out, result.dataset.counting]))

    def view(self, result: Result, after: tuple[Result, View] | None = None) -> View:
        """Return a result's initial view, keeping the selection and colours of ``after``."""
        clustering = result.clustering
        slots = clustering.slots or tuple(range(len(clustering.answer.names)))
        if after is None:
            return View(slots, 0 if self.keeps_frame else clustering.best)
        before, view = after
        view = replace(view, selection=_carried_selection(view.selection, before, result))
        if before.merged is result.merged:
            return view
        kept = view.frame if before.settings.data is result.settings.data else 0
        frame = min(kept, self.last_frame(result)) if self.keeps_frame else clustering.best
        last = Snapshot("move", before.clustering, before.settings, view.slots)
        # With as many clusters as the pinned result, take its colours, and else the last result's.
        source = view.pin if view.pin and len(view.pin.slots) == len(slots) else last
        return replace(
            view,
            slots=clustering.slots or _inherited_slots(source, result),
            frame=frame,
            previous=last if before.final else view.previous,
        )


def _carried_selection(selection: Array, before: Result, after: Result) -> Array:
    """Find the selected rows in the next result, since generated data can gain or lose rows."""
    old, new = before.settings.data.keys, after.settings.data.keys
    if old is None or new is None or old is new:
        return selection
    return np.flatnonzero(np.isin(new, old[selection]))


def _inherited_slots(before: Snapshot, after: Result) -> tuple[int, ...]:
    """Give each cluster the colour index of the earlier cluster that it shares most rows with."""
    own = Snapshot("move", after.clustering)
    # Compare on the smaller set of drawn rows, most of which the other result has too.
    rows = min((e.clustering.input_rows[e.clustering.drawn] for e in (before, own)), key=len)
    shape = len(before.slots), len(after.clustering.answer.names)
    shared = crosstab(before.codes_at(rows), own.codes_at(rows), shape)
    return tuple(palette.inherit_slots(shared, before.slots))
