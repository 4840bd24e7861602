"""Prepare a table's rows by its settings, and say what was chosen where those left it open."""

from collections.abc import Callable
from typing import Any

from ksil_core import Dataset
from ksil_core.data.learning import settled
from ksil_core.data.row_set import RowSet
from ksil_core.scoring.model_columns import ModelInput, input_of
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Items, Pairs, Settings, Values
from ksil_viz.engine.table import MOST_LISTED, GivenTable

# The values that leave the choice to `prepare`.
OPEN: Values = {"features": None, "scale": "auto", "missing": "auto"}
MOST_DROPPED = 0.2  # of the rows that the user's own labels cover


def model_input(models: list[Any], data: GivenTable) -> ModelInput | None:
    """Say which columns some of the user's models read, and whether they take gaps."""
    if not models:
        return None
    return input_of(
        models, data.table.without(data.unclustered) if data.unclustered else data.source
    )


def prepared_rows(settings: Settings) -> Rows:
    """Prepare the table."""
    data, unclustered = settings.data, settings.data.unclustered
    features, scale, missing = (
        value if name in settings.left_open else settings[name] for name, value in OPEN.items()
    )
    if features is not None:
        features = Items(name for name in features if name not in unclustered)
    elif read := settings.model_input:
        features, missing = read.columns, "impute" if read.fill and missing == "auto" else missing
    weights, plan = (
        Pairs(pair for pair in each if pair[0] not in unclustered)
        for each in (settings.column_weights, settings.plan)
    )
    is_open, (method, missing) = missing == "auto", settled(data.source, scale, missing)

    def made(method: str, missing: str, excluded: RowSet = settings.excluded) -> Rows:
        return data.table.rows(unclustered, features, method, missing, weights, plan, excluded)

    if is_open and missing == "drop" and settings.labelled:
        needed = (1 - MOST_DROPPED) * settings.labelled - len(data.excluded)
        missing = (
            "drop" if _leaves(lambda: made(method, "drop", data.excluded), needed) else "impute"
        )
    rows = made(method, missing)
    by_direction = scale == "auto" and settings.get("spherical") and rows.have_shapes
    return made("none", missing) if by_direction else rows


def _leaves(dropping: Callable[[], Rows], n_rows: float) -> bool:
    try:
        return len(dropping().dataset.positions) >= n_rows
    except ValueError:  # too few are left, or else filling will tell of the same fault
        return False


def rows_as_given(settings: Settings) -> Dataset:
    """Return the dataset that things beside the table line up with, before any edit."""
    return prepared_rows(settings.replace(excluded=settings.data.excluded, left_open=())).dataset


def as_prepared(rows: Rows, settings: Settings) -> Values:
    """Return what the rows were in fact prepared with."""
    dataset, table = rows.dataset, settings.data.table
    unnamed = not table.is_frame and len(dataset.columns) == len(table.columns) > MOST_LISTED
    # A column with a weight of 0 stays among those that were named, for when it gets another.
    is_kept = not (dataset.automatic or settings.exported)
    idle = [name for name, weight in settings.column_weights if weight == 0 and is_kept]
    named = [name for name in settings.features or () if name in idle]
    picked = dataset.scaling.method, Items(dataset.columns)
    return {
        "features": None if unnamed else Items([*dataset.columns, *named]),
        "scale": dataset.scaling.method,
        "missing": dataset.missing,
        "picked": picked if "features" in settings.left_open else settings.picked,
        **_direction(dataset, settings),
    }


def _direction(dataset: Dataset, settings: Settings) -> Values:
    """Texts go by direction. Other columns get back the choice that held before."""
    is_text, before = dataset.preparation.is_text, settings.before_texts
    if "spherical" not in settings or is_text == (before is not None and settings.spherical):
        return {}
    before = settings.spherical if before is None else before
    return {"spherical": is_text or before, "before_texts": before if is_text else None}
