"""A study of a user's table: the columns, the scaling and the plane are settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import Dataset
from ksil_core.data.features import as_names, check_columns, read_weights
from ksil_core.data.gaps import MISSING
from ksil_core.data.notes import Note, about
from ksil_core.data.scaling import SCALES
from ksil_core.data.sources import (
    columns_of,
    every_column,
    positions_of,
    table_of,
    values_of,
    with_about,
    with_names,
)
from ksil_core.data.table import as_source
from ksil_core.distances.metrics import unit_rows
from ksil_core.fitting import sampling
from ksil_core.scoring.model_columns import ModelInput, input_of
from ksil_viz.geometry.projection import (
    Projection,
    axis_columns,
    has_own_axes,
    linear_columns,
    project,
    with_column,
)
from ksil_viz.study import snippets
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.result import Result
from ksil_viz.study.setting import (
    EDIT,
    Control,
    Items,
    Options,
    Pairs,
    Setting,
    Settings,
    Values,
    anything,
    labelled,
    thawed,
)
from ksil_viz.study.study import HOVER_COLUMNS, Study
from ksil_viz.study.table import Rows, Table

NAMED_DATA = "prepare(data, features).source"  # a bare matrix, with the names that it was given
# The values that leave the choice to `prepare`.
OPEN: Values = {"features": None, "scale": "auto", "missing": "auto"}
MOST_LISTED = 300  # wider data is an embedding or text, whose columns nobody picks by hand


def _column_list(name: str, value: Any) -> Items | None:
    return None if value is None else Items(as_names(value))


def _columns(study: "TableStudy[Any]", settings: Any) -> Options:
    offered = [name for name in study.table.columns if name not in study.unclustered]
    if spaces := list(getattr(study.table.source, "spaces", ())):
        return labelled(*spaces) if set(settings.features or ()) & set(spaces) else []
    return labelled(*offered) if len(offered) <= MOST_LISTED else []


def _axis(name: str, hint: str, place: int) -> Any:
    def options(study: "TableStudy[Any]", settings: Any) -> Options:
        dataset = study.rows(settings).dataset
        own = axis_columns(dataset)
        numbers = [name for name in study.listed_columns(settings) if study.has_numbers(name)]
        listed = labelled(*dict.fromkeys([*(own if len(own) <= MOST_LISTED else []), *numbers]))
        return [(None, "auto" if has_own_axes(dataset) else f"PC {place}"), *listed]

    return Setting(None, Control("select", name, hint), anything, options).field()


@dataclass(frozen=True)
class TableSettings(Settings):
    """The arguments of `prepare`, and the features to plot."""

    after_fit = (*Settings.after_fit, "left_open")

    # These show what `prepare` chose, but nobody has set them, so it chooses again each time.
    left_open: tuple[str, ...] = tuple(OPEN)
    features: Items | None = Setting(
        None, Control("columns", "Columns", "What is clustered on"), _column_list, _columns
    ).field()
    scale: str = Setting(
        "auto",
        Control("select", "Scaling", "Puts columns on one footing"),
        options=labelled(*SCALES),
    ).field()
    missing: str = Setting(
        "auto",
        Control("select", "Missing values", "Fill the gaps, or drop their rows"),
        options=labelled(*MISSING),
    ).field()
    column_weights: Pairs = Setting(
        Pairs(), Control(EDIT, "Weights", "How much each column counts"), anything
    ).field()
    excluded: Items = Setting(
        Items(), Control(EDIT, "Excluded", "The rows that are left out"), anything
    ).field()
    x: Any = _axis("x", "The horizontal axis", 1)
    y: Any = _axis("y", "The vertical axis", 2)


S = TypeVar("S", bound=TableSettings)


def preparing(data: Any, given: Values) -> Values:
    """Give the settings with a Dataset's own preparation, where they name no other."""
    if not isinstance(data, Dataset):
        return given
    features = None if data.automatic else data.columns
    own = {
        "features": features,
        "scale": data.scaling.method,
        "missing": data.missing,
        "column_weights": data.column_weights,
        "excluded": data.excluded,
    }
    return {
        **own,
        **{name: value for name, value in given.items() if value is not None or name not in own},
    }


class TableStudy(Study[S]):
    """Takes the arguments of `prepare`, or a `Dataset`."""

    def __init__(self, data: Any, defaults: S, given: Values) -> None:
        given = dict(preparing(data, given))
        hover, extra = given.pop("hover", None), given.pop("about", None)
        source = data.source if isinstance(data, Dataset) else as_source(data)
        named, features = with_names(source, given.get("features"))
        self._takes_names, self._takes_about = named is not source, extra is not None
        given |= {"features": features} if "features" in given else {}
        source, self._beside = with_about(named, extra)
        self._takes_index = not table_of(source).index.equals(table_of(named).index)
        self.table = Table.of(source)
        self.reserved = self.reserve()
        self.unclustered = (
            tuple(dict.fromkeys([*self.reserved, *self._beside])) if self.table.is_frame else ()
        )
        self._picked: dict[str, Items] = {}  # the columns that `prepare` picks, by the scaling
        self._inputs: dict[tuple[int, ...], tuple[Any, ModelInput | None]] = {}
        if hover is not None:
            names = list(hover) if pd.api.types.is_list_like(hover) else [hover]
            self.hover = names and check_columns(every_column(source), names, "hover")
        super().__init__(defaults, given)

    def reserve(self) -> tuple[Any, ...]:
        """Name the table's columns that hold something other than features."""
        return ()

    def changed(self, settings: S, changes: Values) -> S:
        """Take the excluded rows in any form that a selection has, and check weights."""
        if "column_weights" in changes:
            weights = read_weights(self.table.source, thawed(changes["column_weights"]))
            changes = {**changes, "column_weights": Pairs(weights.items())}
        if "excluded" in changes:
            rows = positions_of(changes["excluded"], self.table.source, "excluded")
            changes = {**changes, "excluded": Items(rows.tolist())}
        return super().changed(settings, changes)

    def listed_columns(self, settings: S) -> list[Any]:
        """Name the columns that menus offer."""
        source = self.table.source
        few = len(self.table.columns) <= MOST_LISTED
        return (every_column(source) if few else list(table_of(source)))[:MOST_LISTED]

    def check_column(self, name: Any, parameter: str) -> None:
        """Refuse a name that is no column's."""
        check_columns(every_column(self.table.source), [name], parameter)

    def has_numbers(self, name: Any) -> bool:
        """Tell whether a column can be an axis, though it is not clustered on."""
        table = table_of(self.table.source)
        if name in table:
            return table[name].dtype.kind in "iufb"
        return name in columns_of(self.table.source)

    def hovered(self, result: Result) -> list[Any]:
        """By default, the first features and what was given about the rows.

        An exported page holds no column but those that are clustered on, or named in ``hover``.
        """
        if self.hover is not None:
            return self.hover
        source, dataset = self.table.source, result.dataset
        readable = not sparse.issparse(dataset.X) and not dataset.preparation.is_space
        own = dataset.columns if readable else []
        beside = self.unclustered if self.table.is_frame else table_of(source)
        told = [] if result.settings.exported else [n for n in beside if n not in self.reserved]
        return [*told[: max(HOVER_COLUMNS // 2, HOVER_COLUMNS - len(own))], *own][:HOVER_COLUMNS]

    def table_for(self, settings: S) -> Table:
        """Give the table that some settings are about."""
        return self.table

    def models(self, settings: S) -> Sequence[Any]:
        """List the user's models that may read only some of the columns."""
        return ()

    def rows(self, settings: S) -> Rows:
        """Prepare the table."""
        table, left_open = self.table_for(settings), settings.left_open
        wanted, scale, missing = (
            value if name in left_open else getattr(settings, name) for name, value in OPEN.items()
        )
        if wanted is not None:
            wanted = Items(name for name in wanted if name not in self.unclustered)
        elif (read := self._read_by_models(settings)) is not None:
            wanted, missing = read.columns, "impute" if read.fill and missing == "auto" else missing
        weights = Pairs(pair for pair in settings.column_weights if pair[0] not in self.unclustered)
        rest = weights, self.unclustered, settings.excluded
        rows = table.rows(wanted, scale, missing, *rest)
        if scale == "auto" and self.is_spherical(settings) and rows.have_shapes:
            rows = table.rows(wanted, "none", rows.dataset.missing, *rest)
        if "features" in left_open:
            self._picked[rows.dataset.scaling.method] = Items(rows.dataset.columns)
        return rows

    def _read_by_models(self, settings: S) -> ModelInput | None:
        if not (self.table.is_frame and (models := self.models(settings))):
            return None
        key = tuple(map(id, models))
        if key not in self._inputs:  # the models are held too, so that no other takes their ids
            self._inputs[key] = models, input_of(models, self.table.without(self.unclustered))
        return self._inputs[key][1]

    def as_prepared(self, settings: S, dataset: Dataset) -> S:
        """Put what `prepare` chose in place of None and "auto"."""
        unnamed = (
            not self.table.is_frame
            and len(dataset.columns) == len(self.table.columns) > MOST_LISTED
        )
        # A column with a weight of 0 stays among those that were named, for when it gets another.
        is_kept = not (dataset.automatic or settings.exported)
        idle = [name for name, weight in settings.column_weights if weight == 0 and is_kept]
        named = [name for name in settings.features or () if name in idle]
        features = None if unnamed else Items([*dataset.columns, *named])
        return replace(
            settings, features=features, scale=dataset.scaling.method, missing=dataset.missing
        )

    def implied(self, changes: Values, settings: S) -> Values:
        """A setting that is given stays, but for the very columns that `prepare` picks."""
        # While it picks them, its notes say why it left others out.
        picked = OPEN | {"features": self._picked.get(settings.scale)}
        left_open = tuple(
            name
            for name in OPEN
            if (
                changes[name] in (OPEN[name], picked[name])
                if name in changes
                else name in settings.left_open
            )
        )
        settings = replace(settings, left_open=left_open)
        return {"left_open": left_open, **self._lapsed_axes(changes, settings)}

    def _lapsed_axes(self, changes: Values, settings: S) -> Values:
        """An axis goes back to its default when its feature is no more, and is no column either."""
        axes = {name: getattr(settings, name) for name in ("x", "y") if name not in changes}
        axes = {k: v for k, v in axes.items() if v is not None and not self.has_numbers(v)}
        if "features" not in changes or not axes:
            return {}
        try:
            features = axis_columns(self.rows(settings).dataset)
        except ValueError:  # computing will show it
            return {}
        return {name: None for name, feature in axes.items() if feature not in features}

    def sample(self, whole: Rows, settings: S, count: int) -> Rows:
        """Give a fixed sample that keeps small far clusters."""

        def make() -> Rows:
            rng, workspace = np.random.default_rng(0), whole.workspace()
            return whole.sample(
                np.sort(workspace.kept[sampling.with_remote(workspace.points, count, rng)])
            )

        return whole.memo.get(("sample", count), make)

    def plane(self, clustering: Clustering, settings: S) -> Projection:
        """Project on the chosen columns, or on principal components."""
        rows, axes = clustering.rows, (settings.x, settings.y)
        dataset = self.space(rows, settings) if axes == (None, None) else rows.whole
        spherical = self.is_spherical(settings) and dataset is rows.whole

        def make() -> Projection:
            source, linear = self.table_for(settings).source, linear_columns(dataset)
            others = [name not in linear and name in every_column(source) for name in axes]
            own = [None if other else name for name, other in zip(axes, others, strict=True)]
            plane = project(dataset, own[0], own[1], spherical)
            for at in np.flatnonzero(others).tolist():
                values = values_of(source, axes[at], rows.whole.positions)
                plane = with_column(plane, at, values, axes[at] in dataset.columns)
            return plane

        return rows.memo.get(("plane", dataset, *axes, spherical), make)

    def space(self, rows: Rows, settings: S) -> Dataset:
        """Give the whole dataset with its rows as they are scored."""
        whole = rows.whole
        if not self.is_spherical(settings):
            return whole
        unscaled = whole.preparation.unscaled()
        return rows.memo.get(
            "sphere", lambda: replace(whole, X=unit_rows(whole.X), preparation=unscaled)
        )

    def is_spherical(self, settings: S) -> bool:
        """Tell whether rows are clustered by their direction."""
        return False

    def source_of(self, result: Result) -> Any:
        """Give the user's table, with the reserved columns too."""
        return self.table_for(result.settings).source

    def table_notes(self, dataset: Dataset) -> tuple[Note, ...]:
        """Also name the columns that hold labels or coordinates."""
        said = [note for note in dataset.record if note.kind != "unrelated"]  # a finding says that
        reserved = list(self.reserved) if self.table.is_frame else []
        return (*about("reserved", reserved, "Kept out of the features: {}."), *said)

    def column_in_code(self, name: Any) -> str:
        """Write the code that gives one of the table's columns."""
        holder = "about" if name in self._beside else "data" if self.table.is_frame else "data.obs"
        return f"{holder}[{snippets.column(name, self.table.source)}]"

    def prepare_line(self, dataset: Dataset) -> str:
        """Write the code that makes ``dataset`` of ``data``."""
        data = NAMED_DATA if self._takes_names else "data"
        if not self._takes_index:
            return snippets.prepare_line(dataset, self.table.source, data)
        indexed = snippets.prepare_line(dataset, self.table.source, f"with_about({data}, about)[0]")
        return (
            f"from {with_about.__module__} import with_about  # `about` gives the index\n{indexed}"
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the table, and leave out what `prepare` would choose by itself."""
        written, source = super().arguments(result, named)[1], self.table.source
        written = {
            name: text for name, text in written.items() if name not in (*OPEN, "column_weights")
        }
        settings, used = result.settings, result.dataset.columns
        # A page names no column that it does not use, so it lists those that it does.
        weights = [
            each for each in settings.column_weights if each[0] in used or not settings.exported
        ]
        picks = "features" in settings.left_open and len(weights) == len(settings.column_weights)
        written |= (
            {} if picks else {"features": snippets.columns(settings.features or used, source)}
        )
        if weights:
            written["column_weights"] = snippets.weights(weights, source)
        given = [name for name in ("scale", "missing") if name not in settings.left_open]
        written |= {name: repr(getattr(settings, name)) for name in given}
        if self.hover is not None:
            written["hover"] = snippets.columns(self.hover, source)
        written |= {
            name: snippets.column(named[name], source) for name in ("x", "y") if name in named
        }
        written |= {"about": "about"} if self._takes_about else {}
        if self._takes_names and picks:
            return ["data"], {"features": "features", **written}
        return [NAMED_DATA if self._takes_names else "data"], written
