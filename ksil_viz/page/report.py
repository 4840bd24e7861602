"""The head of an exported report."""

from collections.abc import Iterator

from ksil_core.data.sources import table_of
from ksil_core.models import last_step
from ksil_core.wording import count, listing
from ksil_viz.engine.result import Result
from ksil_viz.geometry.projection import axis_columns
from ksil_viz.page.messages import Report

MOST_NAMED_COLUMNS, LONGEST_LIST = 20, 400


def head_of(result: Result, title: str | None = None, notes: str | None = None) -> Report:
    """Return a report's head, with what was clustered and how."""
    summary = [_clustered(result), *_weights(result), *_left_out(result)]
    return {"title": str(title or "Clusters"), "notes": str(notes or ""), "summary": summary}


def _weights(result: Result) -> list[str]:
    given = [
        f"{weight:g} for {name}" for name, weight in result.dataset.preparation.weights.items()
    ]
    return [f"The weights are {listing(given, MOST_NAMED_COLUMNS)}."] if given else []


def _left_out(result: Result) -> Iterator[str]:
    """Count the columns that a page says nothing of. Even their names stay out of it."""
    settings = result.settings
    known = {*result.dataset.columns, *(settings.hover or ()), *settings.data.undescribed}
    if others := set(table_of(result.source)) - known:
        yield (
            f"This report leaves out {count(len(others), 'other column')} of the table, with any "
            "traits and findings about them. Naming a column in hover= brings it in."
        )


def _clustered(result: Result) -> str:
    dataset, model = result.dataset, result.found.origin.model
    answer, columns = result.clustering.answer, listing(dataset.columns, MOST_NAMED_COLUMNS)
    by_name = (
        isinstance(dataset.columns[0], str)
        and len(dataset.columns) <= 300
        and len(columns) <= LONGEST_LIST
    )
    what = columns if by_name else count(len(axis_columns(dataset)), "column")
    by = "" if model is None else f", found by {type(last_step(model)).__name__}"
    total, kept = len(dataset.input_index), int(answer.sizes.sum())
    rows_text = count(kept, "row") if kept == total else f"{kept:,} of {total:,} rows"
    return f"{rows_text} are in {len(answer.names):,} clusters{by}. Rows are compared on {what}."
