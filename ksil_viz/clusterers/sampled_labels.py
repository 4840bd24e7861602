"""The lesson widget's clustering step: score given labels on all rows or on a small sample."""

from dataclasses import replace

import numpy as np

from ksil_core import silhouette
from ksil_core.arrays import Array
from ksil_core.data.labels import Labeling
from ksil_core.data.notes import Note
from ksil_core.parallel import Workers
from ksil_core.steps import Steps
from ksil_core.wording import listing
from ksil_viz import codegen
from ksil_viz.clusterers import given_labels as given
from ksil_viz.engine.clustering import Scored
from ksil_viz.engine.parts import Code, Import
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Setting, Settings, labelled
from ksil_viz.lessons.scenarios import ALL_ROWS, SAMPLES, sampled_rows

SAMPLED = "estimate"  # the kind of `Note` which says that only a sample was scored
MOST_NAMED = 5  # lost clusters, so that the note stays one line
MAX_CLUSTERS = 40  # since the page writes out every term of the averages

SAMPLING = Setting(
    "sampling",
    ALL_ROWS,
    'Whether "all rows" are scored, a "uniform" sample, or as many "per cluster".',
    Control("select", "Sample", "Score all rows, or a few"),
    options=labelled(*SAMPLES),
)


def _cluster(rows: Rows, settings: Settings, workers: Workers) -> Steps[Scored]:
    labels = given.shown_labels(rows, settings)
    labeling = given.labeling_of(rows, labels, settings)
    if (count := len(labeling.names)) > MAX_CLUSTERS:
        raise ValueError(f"The lesson takes up to {MAX_CLUSTERS} clusters; got {count:,}.")
    caveats: tuple[Note, ...] = ()
    if settings.sampling != ALL_ROWS:
        kept = labeling.kept
        sample = kept[sampled_rows(labeling.codes[kept], settings.sampling)]
        caveats = (_sample_note(labeling, sample),)
        if caveats[0].kind == SAMPLED:
            values = labels.labels.convert_dtypes()
            labels = replace(labels, labels=values.where(np.isin(np.arange(len(values)), sample)))
    found = yield from given.score(rows, labels, settings, workers)
    scored = found.report.labeling
    left_out = (*caveats, *labeling.left_out)  # rows outside the sample do have labels
    report = replace(found.report, labeling=replace(scored, left_out=left_out))
    # Each cluster keeps its own colour, also when a sample has lost another.
    slots = tuple(labeling.names.get_indexer(scored.names).tolist())
    return replace(found, report=report, slots=slots)


def _sample_note(labeling: Labeling, sample: Array) -> Note:
    """Describe a sample: which clusters it missed, and whether its silhouette is defined."""
    sizes = np.bincount(labeling.codes[sample], minlength=len(labeling.names))
    lost = listing([str(name) for name in labeling.names[sizes == 0]], MOST_NAMED)
    size = f"{len(sample)} of {len(labeling.kept):,} rows"
    if np.count_nonzero(sizes) > 1 and sizes.max() > 1:
        losing = f"; the sample lost {lost}" if sizes.min() == 0 else ""
        return Note(SAMPLED, (), f"scored on {size}{losing}")
    fault = "leaves one cluster" if sizes.max() > 1 else "leaves no cluster two rows"
    losing = f"lost {lost}, and " if sizes.min() == 0 else ""
    text = f"A sample of {size} {losing}{fault}. That has no silhouette, so all rows are scored."
    return Note("lost", (), text)


def _preview(rows: Rows, settings: Settings, count: int) -> Rows:
    """Return the rows for a quick preview: all of them, if only a sample is scored anyway."""
    return (
        given.GIVEN_LABELS.sample(rows, settings, count) if settings.sampling == ALL_ROWS else rows
    )


def _sample_code(result: Result, *lines: str | Import) -> Code:
    labeling = result.report.labeling
    is_sampled = any(note.kind == SAMPLED for note in labeling.left_out)
    return [f"rows = {labeling.kept.tolist()}", *lines] if is_sampled else []


def _code(result: Result) -> Code:
    lines, labels = given.labels_in_code(result)
    yield from (*lines, *([] if labels == "labels" else [f"labels = {labels}"]))
    yield from _sample_code(
        result,
        Import("pandas", "Series"),
        "labels = Series(labels).reset_index(drop=True).convert_dtypes()",
        "labels = labels.where(labels.index.isin(rows)).array",
    )
    yield from given.report_code(result)


def _scenario_code(result: Result) -> Code:
    yield from _sample_code(result, "X, labels = X[rows], labels[rows]")
    yield from (codegen.import_of(silhouette), "report = silhouette(X, labels)")


TEACHERS_LABELS = given.GIVEN_LABELS.but(
    *(replace(each, doc="") for each in (given.COMPARE, given.LABELING, *given.SCORING)),
    given.NOISE_LABEL,
    SAMPLING,
    follow=lambda settings, _: {"labeling": settings.labels[0][0]},
    cluster=_cluster,
    sample=_preview,
    code=_code,
    arguments=lambda result: {"labels": given.GIVEN_LABELS.arguments(result)["labels"]},
)
SCENARIOS_LABELS = TEACHERS_LABELS.but(code=_scenario_code, arguments=lambda _: {"labels": None})
