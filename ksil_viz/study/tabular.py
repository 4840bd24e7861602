"""A study of a user's table: the columns, the scaling and the plane are settings."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ksil_core import Dataset
from ksil_core.data.dataset import MISSING
from ksil_core.data.features import check_columns
from ksil_core.data.scaling import SCALES
from ksil_core.fitting import sampling
from ksil_viz.geometry.projection import Projection, project
from ksil_viz.study import snippets
from ksil_viz.study.result import Result
from ksil_viz.study.setting import (
    Control,
    Items,
    Options,
    Setting,
    Settings,
    Values,
    anything,
    labelled,
)
from ksil_viz.study.study import Study
from ksil_viz.study.table import Rows, Table

MOST_LISTED = 300  # wider data is an embedding or text, whose columns nobody picks by hand


def color_by(*measures: str) -> Any:
    """Declare what the points' colour shows."""
    control = Control("select", "colour", "What the points' colour shows", page_only=True)
    return Setting("cluster", control, options=labelled("cluster", *measures)).field()


def _column_list(name: str, value: Any) -> Items | None:
    if value is None:
        return None
    return Items(value if pd.api.types.is_list_like(value) else [value])


def _columns(study: "TableStudy[Any]", settings: Any) -> Options:
    offered = [name for name in study.table.columns if name not in study.reserved]
    return labelled(*offered) if len(offered) <= MOST_LISTED else []


def _axis(name: str, hint: str, place: int) -> Any:
    def options(study: "TableStudy[Any]", settings: Any) -> Options:
        features = study.rows(settings).dataset.features
        listed = labelled(*features) if len(features) <= MOST_LISTED and study.has_axes else []
        return [(None, f"PC {place}" if len(features) > 2 else "auto"), *listed]

    return Setting(None, Control("select", name, hint), anything, options).field()


@dataclass(frozen=True)
class TableSettings(Settings):
    """The arguments of `prepare`, and the features to plot."""

    features: Items | None = Setting(
        None, Control("columns", "Columns", "What is clustered on"), _column_list, _columns
    ).field()
    scale: str = Setting(
        "auto",
        Control("select", "Scaling", "Puts columns on one footing"),
        options=labelled(*SCALES),
    ).field()
    missing: str = Setting(
        "drop",
        Control("select", "Missing values", "Drop rows or fill with medians"),
        options=labelled(*MISSING),
    ).field()
    x: Any = _axis("x", "The horizontal axis", 1)
    y: Any = _axis("y", "The vertical axis", 2)


S = TypeVar("S", bound=TableSettings)


def preparing(data: Any, given: Values) -> Values:
    """Give the settings with a Dataset's own preparation, where they name no other."""
    if not isinstance(data, Dataset):
        return given
    features = None if data.automatic else data.columns
    own = {"features": features, "scale": data.scaling.method, "missing": data.missing}
    return {
        **own,
        **{name: value for name, value in given.items() if value is not None or name not in own},
    }


class TableStudy(Study[S]):
    """Takes the arguments of `prepare`, or a `Dataset`."""

    has_axes = True  # false when the plane is the user's own

    def __init__(
        self,
        table: Table,
        defaults: S,
        given: Values,
        hover: Any = None,
        reserved: tuple[Any, ...] = (),
    ) -> None:
        self.table, self.reserved = table, reserved
        self._automatic: Items | None = None  # the columns that `prepare` picks by itself
        if hover is not None:
            names = list(hover) if pd.api.types.is_list_like(hover) else [hover]
            self.hover = names and check_columns(table.columns, names, "hover")
        super().__init__(defaults, given)

    def rows(self, settings: S) -> Rows:
        """Prepare the table."""
        wanted = settings.features
        if wanted is not None:
            wanted = Items(name for name in wanted if name not in self.reserved)
        # While the columns are those that `prepare` picked, its notes say why others were not.
        wanted = None if wanted == self._automatic else wanted
        rows = self.table.rows(wanted, settings.scale, settings.missing, self.reserved)
        if wanted is None and self._automatic is None:
            self._automatic = Items(rows.dataset.columns)
        return rows

    def as_prepared(self, settings: S, dataset: Dataset) -> S:
        """Put the columns and the scaling in place of None and "auto"."""
        unnamed = (
            not self.table.is_frame
            and len(dataset.columns) == len(self.table.columns) > MOST_LISTED
        )
        features = None if unnamed else Items(dataset.columns)
        return replace(settings, features=features, scale=dataset.scaling.method)

    def implied(self, changes: Values, settings: S) -> Values:
        """An axis goes back to its default when its column is switched off."""
        axes = [
            name
            for name in ("x", "y")
            if name not in changes and getattr(settings, name) is not None
        ]
        if "features" not in changes or not axes:
            return {}
        try:
            features = self.rows(settings).dataset.features
        except ValueError:  # computing will show it
            return {}
        return {name: None for name in axes if getattr(settings, name) not in features}

    def sample(self, whole: Rows, settings: S, count: int) -> Rows:
        """Give a fixed sample that keeps small far clusters."""

        def make() -> Rows:
            rng = np.random.default_rng(0)
            return whole.sample(sampling.with_remote(whole.workspace().points, count, rng))

        return whole.memo.get(("sample", count), make)

    def plane(self, rows: Rows, settings: S) -> Projection:
        """Project on the chosen features, or on principal components."""
        choice = settings.x, settings.y, self.is_spherical(settings)
        return rows.memo.get(("plane", *choice), lambda: project(rows.whole, *choice))

    def is_spherical(self, settings: S) -> bool:
        """Tell whether rows are clustered by their direction."""
        return False

    def source_of(self, result: Result) -> Any:
        """Give the user's table, with the reserved columns too."""
        return self.table.source

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the table, and leave out what `prepare` would choose by itself."""
        written, source = super().arguments(result, named)[1], self.table.source
        # The scaling that it opened with may have been a Dataset's, so a change is always written.
        usual = "balanced" if self.table.is_frame else "none"
        if named.get("scale") == usual and self.settings.scale in ("auto", usual):
            del written["scale"]
        written.pop("features", None)
        if not result.dataset.automatic:
            written["features"] = snippets.columns(result.dataset.columns, source)
        if self.hover is not None:
            written["hover"] = snippets.columns(self.hover, source)
        written |= {
            name: snippets.column(named[name], source) for name in ("x", "y") if name in named
        }
        return ["data"], written
