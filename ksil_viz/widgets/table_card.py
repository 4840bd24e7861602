"""A card over a user's table: the columns, the scaling and the plane are settings."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ksil_core import Dataset
from ksil_core.cache import Recent
from ksil_core.data.dataset import MISSING, prepare_own
from ksil_core.data.features import check_columns
from ksil_core.data.scaling import SCALES
from ksil_core.data.table import as_floats, as_frame
from ksil_viz.geometry.projection import Projection, project
from ksil_viz.geometry.thinning import drawn_rows
from ksil_viz.page.frames import Partition
from ksil_viz.page.scene import Scene
from ksil_viz.widgets.card import Card
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import matched_slots
from ksil_viz.widgets.setting import Control, Options, Setting, anything, labelled

MAX_ROWS = 5_000_000
MAX_CLUSTERS = 1_000
MOST_LISTED = 300  # wider data is an embedding or text, whose columns nobody picks by hand
Stage = tuple[Scene, list[int]]


def color_by(*measures: str) -> Setting:
    """Declare what the points' colour shows."""
    control = Control("select", "colour", "What the points' colour shows", page_only=True)
    return Setting("cluster", control, options=labelled("cluster", *measures))


def _column_list(name: str, value: Any) -> list[Any] | None:
    if value is None:
        return None
    return list(value) if pd.api.types.is_list_like(value) else [value]


def _columns(card: "TableCard") -> Options:
    offered = [name for name in card._all_columns if name not in card._reserved]
    return labelled(*offered) if len(offered) <= MOST_LISTED else []


def _axes(card: "TableCard", place: int) -> Options:
    features = card._current.scene.dataset.features if card._outcome else []
    listed = labelled(*features) if len(features) <= MOST_LISTED and card._has_columns else []
    return [(None, f"PC {place}" if len(features) > 2 else "auto"), *listed]


class TableCard(Card):
    """A card that takes the arguments of `prepare`, or a `Dataset`."""

    features = Setting(
        None, Control("columns", "Columns", "What is clustered on"), _column_list, _columns
    )
    scale = Setting(
        "auto",
        Control("select", "Scaling", "Puts columns on one footing"),
        options=labelled(*SCALES),
    )
    missing = Setting(
        "drop",
        Control("select", "Missing values", "Drop rows or fill with medians"),
        options=labelled(*MISSING),
    )
    x = Setting(
        None, Control("select", "x", "The horizontal axis"), anything, lambda c: _axes(c, 1)
    )
    y = Setting(None, Control("select", "y", "The vertical axis"), anything, lambda c: _axes(c, 2))

    _has_columns = True  # false when the plane is the user's own

    def __init__(
        self, data: Any, *, hover: Any = None, reserved: Sequence[Any] = (), **given: Any
    ) -> None:
        self._datasets: Recent[Dataset] = Recent(2)
        self._planes: Recent[Projection] = Recent(2)
        self._scenes: Recent[Scene] = Recent(1)
        self._reserved = list(reserved)
        if isinstance(data, Dataset):
            own = {
                "features": None if data.automatic else data.columns,
                "scale": data.scaling.method,
                "missing": data.missing,
            }
            given = {**own, **{name: v for name, v in given.items() if v is not None}}
            data = data.source
        frame = as_frame(data)
        table = as_floats(data) if frame is None else frame
        if table.shape[0] > MAX_ROWS:
            raise ValueError(
                f"{table.shape[0]:,} rows are past a widget's limit of {MAX_ROWS:,}. "
                "Pass a sample, or use ksil_core, which has no such limit."
            )
        self._table = table.copy()
        self._usable = self._table.drop(columns=self._reserved) if reserved else self._table
        self._automatic: list[Any] | None = None  # the columns that `prepare` picks by itself
        self._all_columns = list(range(table.shape[1]) if frame is None else frame.columns)
        self._hover = _column_list("hover", hover)
        self._hover = self._hover and check_columns(self._all_columns, self._hover, "hover")
        super().__init__(**given)

    def _dataset(self, values: Values) -> Dataset:
        wanted = values["features"]
        if wanted is not None:
            wanted = [name for name in wanted if name not in self._reserved]

        # While the columns are those that `prepare` picked, its notes say why others were not.
        wanted = None if wanted == self._automatic else wanted
        how = wanted, values["scale"], values["missing"]
        dataset = self._datasets.get(_key(*how), lambda: prepare_own(self._usable, *how))
        if wanted is None:
            self._automatic = dataset.columns
        # Once "auto" is settled it still means this dataset.
        return self._datasets.get(
            _key(wanted, dataset.scaling.method, dataset.missing), lambda: dataset
        )

    def _plane(self, dataset: Dataset, values: Values) -> Projection:
        choice = values["x"], values["y"], values.get("spherical", False)
        return self._planes.get((dataset, *choice), lambda: project(dataset, *choice))

    def _stage_of(self, dataset: Dataset, values: Values, shown: Partition) -> Stage:
        """Give the scene for a partition, and its clusters' colour slots."""
        codes, k = shown.codes, len(shown.sizes)
        if k > MAX_CLUSTERS:
            raise ValueError(
                f"{k:,} clusters are past a widget's limit of {MAX_CLUSTERS:,}. "
                "silhouette() takes more."
            )
        plane, drawn = self._plane(dataset, values), drawn_rows(codes, shown.values)
        scene = self._scenes.get(
            (dataset, plane, drawn.tobytes()),
            lambda: Scene(dataset, self._table, plane, drawn, self._hover),
        )
        return scene, matched_slots(self._outcome, dataset.positions, codes, k)

    def _implied(self, changed: Values, values: Values) -> Values:
        """An axis goes back to its default when its column is switched off."""
        if self._outcome is None or "features" not in changed:
            return {}
        try:
            features = self._dataset(values).features
        except ValueError:  # computing will show it
            return {}
        gone = [name for name in ("x", "y") if values[name] not in features]
        return {name: None for name in gone if name not in changed}

    @property
    def dataset(self) -> Dataset:
        """The prepared data that was clustered."""
        return self._current.scene.dataset

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._table = self._usable = None


def table_settings(dataset: Dataset) -> Values:
    """Give the settings that a dataset was in fact prepared with."""
    every = len(dataset.columns) == dataset.source.shape[1] > MOST_LISTED
    named = isinstance(dataset.source, pd.DataFrame)
    return {
        "features": None if every and not named else dataset.columns,
        "scale": dataset.scaling.method,
        "missing": dataset.missing,
    }


def _key(features: list[Any] | None, scale: str, missing: str) -> tuple[Any, ...]:
    return None if features is None else tuple(features), scale, missing
