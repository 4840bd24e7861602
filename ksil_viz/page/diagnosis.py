"""The inspector's tables, as the page draws them."""

from typing import Any

import numpy as np

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array
from ksil_core.scoring.diagnosis import Comparison, overlap, profiles
from ksil_viz.page.codec import pack, plain
from ksil_viz.page.scene import Scene

PROFILE_FEATURES = 12


def tables_payload(
    report: SilhouetteReport, scene: Scene, comparison: Comparison | None
) -> dict[str, Any]:
    """Give what ``lib/types.js`` calls a Diagnosis."""
    codes, clusters = report.labeling.codes, report.clusters
    shape = (len(clusters), len(clusters))
    misplaced = np.where(report.values < 0, codes, -1)
    return {
        **distances_payload(report, scene),
        "clusters": {name: plain(clusters[name].to_numpy()) for name in clusters},
        "leaning": pack(overlap(codes, report.neighbors, shape), np.int32),
        "crossing": pack(overlap(misplaced, report.neighbors, shape), np.int32),
        "findings": [
            {"text": finding.text, **scene.marked(finding.rows)} for finding in report.evidence
        ],
        "profiles": None if report.metric == "precomputed" else _profiles(report, scene),
        "comparison": comparison and _comparison(comparison, scene),
    }


def distances_payload(report: SilhouetteReport, scene: Scene) -> dict[str, Any]:
    """Give each drawn row's a, b and neighbour."""
    return {
        "a": pack(report.a[scene.input_rows], np.float32),
        "b": pack(report.b[scene.input_rows], np.float32),
        "neighbors": pack(report.neighbors[scene.input_rows], np.int16),
    }


def _profiles(report: SilhouetteReport, scene: Scene) -> dict[str, Any]:
    shown = profiles(scene.dataset, report.labeling).most_telling(PROFILE_FEATURES)
    return {
        "features": [str(name) for name in shown.means.columns],
        "total": len(scene.dataset.features),
        "means": plain(shown.means.to_numpy()),
        "deviations": plain(shown.deviations.to_numpy()),
        "overall": plain(shown.overall.to_numpy()),
    }


def _comparison(comparison: Comparison, scene: Scene) -> dict[str, Any]:
    table = comparison.table
    return {
        "name": str(table.columns.name),
        "values": [str(value) for value in table.columns],
        "counts": pack(table, np.int32),
        "codes": pack(comparison.codes[scene.input_rows], np.int16),
        "scores": {name: float(score) for name, score in comparison.scores.items()},
    }


def group_rows(report: SilhouetteReport, comparison: Comparison | None, group: Any) -> Array:
    """Give the input positions behind a finding, a cluster, or a cell of one of the matrices."""
    if "finding" in group:
        return report.evidence[group["finding"]].rows
    rows = report.labeling.codes == group["cluster"]
    if "neighbor" in group:
        rows &= report.neighbors == group["neighbor"]
    if "value" in group and comparison:
        rows &= comparison.codes == group["value"]
    return np.flatnonzero(rows)
