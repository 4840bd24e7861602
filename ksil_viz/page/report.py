"""The head of an exported report."""

from ksil_core.models import last_step
from ksil_core.wording import count, listing
from ksil_viz.engine.result import Result
from ksil_viz.geometry.projection import axis_columns

MOST_NAMED_COLUMNS = 20


def summary(result: Result) -> list[str]:
    """Say what was clustered, and how."""
    dataset, model = result.dataset, result.found.origin.model
    answer, columns = result.clustering.answer, listing(dataset.columns, MOST_NAMED_COLUMNS)
    by_name = isinstance(dataset.columns[0], str) and len(dataset.columns) <= 300
    what = columns if by_name else count(len(axis_columns(dataset)), "column")
    by = "" if model is None else f", found by {type(last_step(model)).__name__}"
    total, kept = len(dataset.input_index), int(answer.sizes.sum())
    rows_text = count(kept, "row") if kept == total else f"{kept:,} of {total:,} rows"
    return [f"{rows_text} are in {len(answer.names):,} clusters{by}. Rows are compared on {what}."]
