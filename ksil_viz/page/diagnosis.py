"""The inspector's tables, as the page draws them."""

from collections.abc import Sequence

import numpy as np

from ksil_core.scoring.diagnosis import Comparison, overlap
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import pack, plain
from ksil_viz.study.inspector import InspectorStudy
from ksil_viz.study.result import Result, Scene


def working(result: Result, slots: Sequence[int]) -> messages.Working:
    """Give a clustering with each drawn row's a, b and neighbour."""
    report, drawn = result.report, result.scene.own_rows
    return {
        "frames": rows.frames(result.clustering, result.scene, slots),
        "a": pack(report.a[drawn], np.float32),
        "b": pack(report.b[drawn], np.float32),
        "neighbors": pack(report.neighbors[drawn], np.int16),
    }


def diagnosis(result: Result, slots: Sequence[int]) -> messages.Diagnosis:
    """Give all the tables."""
    assert isinstance(result.study, InspectorStudy)
    report, comparison = result.report, result.study.comparison(result)
    codes, clusters = report.labeling.codes, report.clusters
    shape = (len(clusters), len(clusters))
    misplaced = np.where(report.values < 0, codes, -1)
    return {
        **working(result, slots),
        "clusters": {name: plain(clusters[name].to_numpy()) for name in clusters},
        "leaning": pack(overlap(codes, report.neighbors, shape), np.int32),
        "crossing": pack(overlap(misplaced, report.neighbors, shape), np.int32),
        "comparison": _comparison(comparison, result.scene, len(clusters)) if comparison else None,
    }


def _comparison(comparison: Comparison, scene: Scene, n_clusters: int) -> messages.Comparison:
    table = comparison.table
    return {
        "name": str(table.columns.name),
        "values": [str(value) for value in table.columns],
        "counts": pack(table, np.int32),
        "codes": pack(comparison.codes[scene.own_rows], np.int16),
        "has_noise": len(table) > n_clusters,
        "scores": {name: float(score) for name, score in comparison.scores.items()},
    }
