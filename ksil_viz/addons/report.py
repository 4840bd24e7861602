"""The content of the HTML report, for someone who has neither the table nor Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ksil_core.data.overrides import as_names, check_columns
from ksil_core.data.sources import every_column
from ksil_core.models import last_step
from ksil_core.selection.stability import STABLE
from ksil_core.wording import count, listing, quoted
from ksil_viz.addons.descriptions import DESCRIPTIONS, findings_of
from ksil_viz.addons.profile import PROFILE
from ksil_viz.addons.stability import STABILITY
from ksil_viz.engine.job import Job
from ksil_viz.engine.result import FEW_ROWS, Export, Result, View
from ksil_viz.engine.session import Session
from ksil_viz.geometry import palette
from ksil_viz.geometry.projection import axis_columns
from ksil_viz.page.messages import Report, Segment
from ksil_viz.page.rows import title_of

MOST_NAMED_COLUMNS, LONGEST_LIST = 20, 240
# The kinds of finding to report. The others repeat the scores, or are advice for the author.
CAUTIONS = ("filled", "inside", "merge", "chance", "shape", "level")
REWORDED = {"level": "The clusters differ mainly in how high they rate everything."}
METHOD_NOTES = ("filled", "logged", "far", "relative", "scaled", "sampled")
WEIGHT_NOTES = {
    "weighted": ["Shares, averages and scores are weighted, but not n or the tests of clusters."],
    "unweighted": ["All figures are unweighted, though the table seems to have a sampling weight."],
}


def report_of(session: Session, title: Any, notes: Any, describe: Any) -> Report:
    """Build a report, of aggregates only, on the clustered columns and those in ``describe``."""
    card, shown = session.card, session.finish()
    names = [] if describe is None else as_names(describe, "describe")
    names = names and check_columns(every_column(shown.source), names, "describe")
    if refused := [quoted(name) for name in names if not shown.plan[name].describes]:
        raise ValueError(f'describe cannot hold {listing(refused)}, unless its role is "describe".')
    settings = card.apply_change(shown.settings, {"exported": Export(tuple(names))}, shown)
    job = Job(card, settings, previews=False)
    result = job.finish(["descriptions", "profile", "divisible", "stability"])
    described, profile, stability = (
        each.payloads[0].make(result, session.view) for each in (DESCRIPTIONS, PROFILE, STABILITY)
    )
    return {
        "title": str(title or "Clusters"),
        "notes": str(notes or ""),
        "segments": list(_segments(result, session.view, described, stability)),
        "profile": profile | {"pasted": ""},
        "diverging": list(palette.DIVERGING),
        "method": [
            *_method_text(result),
            *_edits_text(result),
            *(["Figures in sentences come from a sample."] if described["sampled"] else []),
        ],
        "cautions": [
            REWORDED.get(each.kind, each.text)
            for each in findings_of(result)
            if each.kind in CAUTIONS
        ],
    }


def _segments(result: Result, view: View, described: Any, stability: Any) -> Iterator[Segment]:
    answer, borders = result.clustering.answer, result.report.context.borders
    values = stability["values"]
    for at in np.flatnonzero(answer.sizes >= FEW_ROWS).tolist():
        yield {
            "code": at,
            "name": str(answer.names[at]),
            "color": result.colors(view)[at],
            "size": int(answer.sizes[at]),
            "share": float(answer.shares[at]),
            "total": None if result.dataset.row_weights is None else float(answer.totals[at]),
            "description": described["clusters"][at],
            "silhouette": float(answer.means[at]),
            "stability": values and values[at],
            "is_unstable": bool(values and values[at] is not None and values[at] < STABLE),
            "overlaps": [int(b if a == at else a) for a, b in borders.crowded if at in (a, b)],
        }


def _method_text(result: Result) -> Iterator[str]:
    dataset, origin, sizes = result.dataset, result.found.origin, result.clustering.answer.sizes
    total, kept = len(dataset.input_index), int(sizes.sum())
    rows = count(kept, "row") if kept == total else f"{kept:,} of {total:,} rows"
    method = type(last_step(origin.model)).__name__.replace("KSil", "K-Sil, a variant of k-means")
    by = f", found by {method}" if origin.can_refit else ""
    yield f"{rows} are in {len(sizes):,} clusters{by}."
    yield from WEIGHT_NOTES.get(dataset.counting, ())
    columns = listing([title_of(result, name) for name in dataset.columns], MOST_NAMED_COLUMNS)
    is_short = isinstance(dataset.columns[0], str) and len(columns) <= LONGEST_LIST
    what = columns if is_short else count(len(axis_columns(dataset)), "column")
    yield f"Rows are compared on {what}."
    if given := [f"{weight:g} for {name}" for name, weight in dataset.preparation.weights.items()]:
        yield f"The columns' weights are {listing(given, MOST_NAMED_COLUMNS)}."
    notes, used = (*dataset.record, *result.found.notes), set(dataset.columns)
    yield from (e.text for e in notes if e.kind in METHOD_NOTES and used.issuperset(e.columns))
    if dominant := result.report.context.dominant:
        yield f"The column {quoted(dominant[0])} has the largest numbers, and so counts most."
    if n_few := int((sizes < FEW_ROWS).sum()):
        yield f"Not shown, for having under {FEW_ROWS} rows: {count(n_few, 'cluster')}."


def _edits_text(result: Result) -> Iterator[str]:
    """Say what was done by hand, without the numbers that the clusters had before."""
    if n_excluded := len(result.dataset.excluded):
        yield f"The author excluded {count(n_excluded, 'row')}."
    if result.found.divisions:
        yield f"The author split {count(len(result.found.divisions), 'cluster')} further."
    for name, members in zip(result.clustering.answer.names, result.members, strict=True):
        if len(members) > 1:
            yield f"The author merged {len(members)} clusters into {quoted(name)}."
