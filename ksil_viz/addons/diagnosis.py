"""The add-ons for three tables: clusters' scores, nearest clusters, and true classes."""

from typing import TypedDict

import numpy as np

from ksil_core.arrays import Array
from ksil_core.parallel import Workers
from ksil_core.scoring import diagnosis
from ksil_core.scoring.given_labels import GivenLabels
from ksil_viz.clusterers.given_labels import report_code
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload, Revision
from ksil_viz.engine.result import Result, View, may_quote
from ksil_viz.engine.settings import Values
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import pack, plain


class Comparison(TypedDict):
    """The clusters against known classes."""

    name: str
    values: list[str]
    counts: messages.Int32
    codes: messages.Int16 | None
    has_noise: bool  # if so, the last row of ``counts`` is the noise
    scores: dict[str, float]


class Diagnosis(messages.RowScores):
    """The rows' scores, and the three tables."""

    clusters: dict[str, list[float]]
    leaning: messages.Int32  # clusters × clusters: the rows of one whose neighbour is the other
    crossing: messages.Int32  # those of them that have a negative silhouette
    comparison: Comparison | None


@cached()
def _crosstab(clustering: Clustering, classes: GivenLabels) -> diagnosis.Comparison:
    own, other = clustering.rows, classes.labels
    positions, labeling = own.dataset.positions, clustering.report_at(clustering.best).labeling
    other = other if own.sample_index is None else other.iloc[own.in_input(positions)]
    return diagnosis.cross_table(labeling, other, other.name or "compare", positions)


def comparison_of(shown: Result | Revision) -> diagnosis.Comparison | None:
    """Cross-tabulate the clusters with the known classes (``compare``), if there are any."""
    return shown.settings.get("compare") and _crosstab(shown.clustering, shown.settings.compare)


def _check_classes(shown: Revision, _: Workers) -> Revision:
    """Raise early if the known classes cannot be compared with the clusters."""
    comparison_of(shown)
    return shown


def _payload(result: Result, _: View) -> Diagnosis | None:
    report = result.report
    codes, clusters = report.labeling.codes, report.clusters
    shape, misplaced = (len(clusters), len(clusters)), np.where(report.values < 0, codes, -1)
    return {
        **rows.row_scores(result),
        "clusters": {name: plain(clusters[name].to_numpy()) for name in clusters},
        "leaning": pack(diagnosis.crosstab(codes, report.neighbors, shape), np.int32),
        "crossing": pack(diagnosis.crosstab(misplaced, report.neighbors, shape), np.int32),
        "comparison": _comparison(result),
    }


def _once_described(result: Result, view: View) -> Diagnosis | None:
    """Wait for the descriptions, as the report is slow and would hold up a slider."""
    return _payload(result, view) if result.extras["descriptions"] else None


def _comparison(result: Result) -> Comparison | None:
    if (found := comparison_of(result)) is None:
        return None
    may_show = may_quote(result.settings, found.table.columns.name)
    return {
        "name": str(found.table.columns.name),
        "values": [str(value) for value in found.table.columns],
        "counts": pack(found.table, np.int32),
        "codes": pack(found.codes[result.scene.own_rows], np.int16) if may_show else None,
        "has_noise": len(found.table) > len(result.members),
        "scores": {name: float(score) for name, score in found.scores.items()},
    }


def _rows_by_neighbor(result: Result, _: View, query: Values) -> Array:
    own = result.report.labeling.codes == query["cluster"]
    return np.flatnonzero(own & (result.report.neighbors == query["neighbor"]))


def _rows_by_class(result: Result, _: View, query: Values) -> Array:
    table = _crosstab(result.clustering, result.settings.compare)
    return np.flatnonzero((table.lines == query["cluster"]) & (table.codes == query["value"]))


DIAGNOSIS = AddOn(
    name="diagnosis",
    revise=_check_classes,
    payloads=(Payload("diagnosis", _payload, ("clustering", "scene")),),
    queries={"neighbor": _rows_by_neighbor, "value": _rows_by_class},
    code=lambda result: report_code(result) if result.is_relabelled else (),
)
NEIGHBOURS = AddOn(
    name="diagnosis",
    payloads=(Payload("diagnosis", _once_described, ("clustering", "scene", "descriptions")),),
    queries={"neighbor": _rows_by_neighbor},
)
