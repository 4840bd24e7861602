"""Call `prepare` with a widget's settings, and report what it chose for those left on "auto"."""

from typing import Any

from ksil_core import Dataset
from ksil_core.data.prepare import prepare_no_copy, resolve_auto
from ksil_core.data.row_weights import read_row_weights
from ksil_core.scoring.model_inputs import ModelInput, input_of
from ksil_viz.engine.caching import cached
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Items, Settings, Values, thawed
from ksil_viz.engine.table import MOST_LISTED, GivenTable, Table

# The values that leave the choice to `prepare`. ``left_open`` names the settings left so.
AUTO: Values = {"features": None, "scale": "auto", "missing": "auto"}
# Rows with missing values are dropped, so that scores equal scikit-learn's, unless that would lose
# more than this share of the rows that the user has labelled.
MOST_DROPPED = 0.2


def model_input(models: list[Any], data: GivenTable) -> ModelInput | None:
    """Say which columns the user's models read, and whether they handle missing values."""
    return input_of(models, data.table.without(data.unclustered)) if models else None


def prepared_rows(settings: Settings) -> Rows:
    """Prepare the table, resolving any automatic features, scaling and missing-value handling."""
    data, asked = settings.data, settings.replace(**{n: AUTO[n] for n in settings.left_open})
    features, missing = asked.features, asked.missing
    if features is not None:
        features = Items(name for name in features if name not in data.unclustered)
    elif read := settings.model_input:
        features, missing = read.columns, "impute" if read.fill and missing == "auto" else missing
    scale, missing = resolve_auto(data.source, asked.scale, missing)
    chosen = settings.replace(features=features, scale=scale, missing=missing)
    if asked.missing == "auto" and missing == "drop" and _drops_too_many(chosen):
        chosen = chosen.replace(missing="impute")
    rows = _prepare(data.table, data.unclustered, chosen)
    if asked.scale == "auto" and settings.get("spherical") and rows.share_one_unit:
        return _prepare(data.table, data.unclustered, chosen.replace(scale="none"))
    return rows


@cached(*AUTO, "column_weights", "plan", "excluded", "sample_weight", "relative")
def _prepare(table: Table, unclustered: tuple[Any, ...], settings: Settings) -> Rows:
    usable = table.without(unclustered)
    weights, plan = (
        {name: value for name, value in thawed(each).items() if name not in unclustered}
        for each in (settings.column_weights, settings.plan)
    )
    excluded = tuple(thawed(settings.excluded))
    row_weights = read_row_weights(table.source, thawed(settings.sample_weight), excluded)
    chosen = settings.features, settings.scale, settings.missing
    return Rows(
        prepare_no_copy(usable, *chosen, excluded, weights, plan, row_weights, settings.relative)
    )


def _drops_too_many(settings: Settings) -> bool:
    if not settings.labelled:
        return False
    data = settings.data
    try:
        rows = _prepare(data.table, data.unclustered, settings.replace(excluded=data.excluded))
    except ValueError:  # too few rows are left, or else filling will raise the same error
        return True
    return len(rows.dataset.positions) < (1 - MOST_DROPPED) * settings.labelled - len(data.excluded)


def rows_as_given(settings: Settings) -> Dataset:
    """Return the dataset before any edit, which given labels and coordinates are aligned with."""
    return prepared_rows(settings.replace(excluded=settings.data.excluded, left_open=())).dataset


def resolved_settings(rows: Rows, settings: Settings) -> Values:
    """Return the settings that the rows were in fact prepared with."""
    dataset, table = rows.dataset, settings.data.table
    is_too_wide = not table.is_frame and len(dataset.columns) == len(table.columns) > MOST_LISTED
    # A named column of weight 0 stays in ``features``, so that a new weight brings it back.
    is_kept = not (dataset.automatic or settings.exported)
    zero_weight = [name for name, weight in settings.column_weights if weight == 0 and is_kept]
    named = [name for name in settings.features or () if name in zero_weight]
    picked = dataset.scaling.method, Items(dataset.columns)
    return {
        "features": None if is_too_wide else Items([*dataset.columns, *named]),
        "scale": dataset.scaling.method,
        "missing": dataset.missing,
        "picked": picked if "features" in settings.left_open else settings.picked,
        **_spherical_for_text(dataset, settings),
    }


def _spherical_for_text(dataset: Dataset, settings: Settings) -> Values:
    """Turn ``spherical`` on while text columns are clustered, and restore it afterwards."""
    is_text, before = dataset.preparation.is_text, settings.before_texts
    if "spherical" not in settings or is_text == (before is not None and settings.spherical):
        return {}
    before = settings.spherical if before is None else before
    return {"spherical": is_text or before, "before_texts": before if is_text else None}
