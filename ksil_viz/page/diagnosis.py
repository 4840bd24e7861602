"""The inspector's tables, as the page draws them."""

from collections.abc import Sequence

import numpy as np

from ksil_core.describing.profiles import profiles
from ksil_core.scoring.diagnosis import Comparison, overlap
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import pack, plain
from ksil_viz.study.inspector import Inspection
from ksil_viz.study.result import Result, Scene

PROFILE_FEATURES = 12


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
    """Give all the tables. A preview has no findings, which would be about its sample."""
    found, report, scene = result.clustering, result.report, result.scene
    assert isinstance(found, Inspection)
    codes, clusters = report.labeling.codes, report.clusters
    shape = (len(clusters), len(clusters))
    misplaced = np.where(report.values < 0, codes, -1)
    return {
        **working(result, slots),
        "clusters": {name: plain(clusters[name].to_numpy()) for name in clusters},
        "leaning": pack(overlap(codes, report.neighbors, shape), np.int32),
        "crossing": pack(overlap(misplaced, report.neighbors, shape), np.int32),
        "findings": [
            {
                "kind": each.kind,
                "columns": plain(list(each.columns)),
                "text": each.text,
                **rows.marked(scene.own_rows, each.rows),
            }
            for each in (report.evidence if result.final else ())
        ],
        "profiles": None if report.metric == "precomputed" else _profiles(found),
        "comparison": None if found.comparison is None else _comparison(found.comparison, scene),
        "labelings": [
            {
                "name": str(name),
                "k": len(each.means),
                "micro": each.micro,
                "macro": each.macro,
                "caveats": rows.notes(each.qualifiers),
            }
            for name, each in found.reports.items()
        ],
    }


def _profiles(found: Inspection) -> messages.Profiles:
    dataset = found.rows.dataset
    shown = profiles(dataset, found.report.labeling).most_telling(PROFILE_FEATURES)
    return {
        "features": [str(name) for name in shown.means.columns],
        "total": len(dataset.features),
        "means": plain(shown.means.to_numpy()),
        "deviations": plain(shown.deviations.to_numpy()),
        "overall": plain(shown.overall.to_numpy()),
    }


def _comparison(comparison: Comparison, scene: Scene) -> messages.Comparison:
    table = comparison.table
    return {
        "name": str(table.columns.name),
        "values": [str(value) for value in table.columns],
        "counts": pack(table, np.int32),
        "codes": pack(comparison.codes[scene.own_rows], np.int16),
        "scores": {name: float(score) for name, score in comparison.scores.items()},
    }
