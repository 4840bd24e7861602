"""A clustering with the user's splits. Names and merges then apply to its parts as to the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array, Matrix, frozen, scatter_into
from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.parallel import Workers
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.splitting import Division, new_labels, parts_of, relabelled
from ksil_core.steps import Steps, aside
from ksil_viz.edits.log import Split
from ksil_viz.edits.matching import Clusters
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering, Scored, scored
from ksil_viz.engine.settings import Pairs
from ksil_viz.geometry.partition import Partition


@dataclass(frozen=True, eq=False, kw_only=True)
class Divided(Clustering):
    """The clusters of ``whole`` that were left alone, and then the parts of the others."""

    whole: Clustering
    numbers: tuple[int, ...]  # in the log, of the splits that made the ``divisions``
    rescored: Scored

    def partition(self, frame: int) -> Partition:
        """Return the one frame."""
        return self.rescored.answer

    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Return its report."""
        return self.rescored.scoring_at(frame, workers)

    def scored_by(self) -> tuple[GivenMatrix, Method]:
        """Return the rows as the whole was scored, and how."""
        return self.whole.scored_by()

    def labeling_at(self, frame: int) -> Labeling:
        """Return the report's labels."""
        return self.rescored.report.labeling

    @property
    def undivided(self) -> Clustering:
        """The clustering as it was fitted or given."""
        return self.whole

    @property
    def labels(self) -> pd.Series:
        """Its labels, with the parts' own."""
        return _with_parts(self.whole.labels, self.whole, self.divisions)


def goes_by_direction(found: Clustering) -> bool:
    """Tell whether the rows count by their direction, and so are split at unit length."""
    return found.origin.spherical or found.scored_by()[1].metric == "cosine"


def rows_to_split(found: Clustering, rows: Array) -> Matrix:
    """Return some rows of ``found.rows.dataset``, in the space that they are scored in."""
    matrix, method = found.scored_by()
    if method.metric == "precomputed":
        raise ValueError("The data are distances, and a split needs the rows' own values.")
    X = matrix.X[np.searchsorted(matrix.positions, found.rows.dataset.positions[rows])]
    return unit_rows(X) if goes_by_direction(found) else X


@cached()
def divided(found: Clustering, splits: Pairs, workers: Workers) -> Steps[Clustering]:
    """Apply each split in turn, unless its rows are no cluster here."""
    clusters = Clusters(found.rows, found.answer.codes, found.answer.names.tolist())
    made: dict[int, Division] = {}
    for number, split in splits:
        if division := (yield from aside(_division(found, clusters, split, made))):
            clusters, made[number] = _after(clusters, division), division
    if not made:
        return found
    whole, divisions = found.labeling_at(found.best), tuple(made.values())
    codes = scatter_into(clusters.codes, found.rows.dataset.positions, len(whole.codes), -1)
    labeling = replace(
        whole,
        codes=frozen(codes),
        names=pd.Index(clusters.labels, tupleize_cols=False),
        given=_with_parts(pd.Series(whole.given), found, divisions).array,
    )
    scoring = scored(found.rows, labeling, workers, *found.scored_by())
    return Divided(
        rows=found.rows,
        origin=found.origin,
        notes=found.notes,
        decided=found.decided,
        divisions=divisions,
        rescored=(yield from scoring),
        whole=found,
        numbers=tuple(made),
    )


def _division(
    found: Clustering, clusters: Clusters, split: Split, earlier: Mapping[int, Division]
) -> Steps[Division | None]:
    codes, n_parts = clusters.to_split(split)
    if n_parts < 2:
        return None
    rows = np.flatnonzero(np.isin(clusters.codes, codes))
    if (parts := (yield from parts_of(rows_to_split(found, rows), n_parts))) is None:
        return None
    of = tuple(clusters.labels[code] for code in sorted(codes))
    taken = [*found.labels.dropna().drop_duplicates().tolist(), *found.origin.own_labels]
    taken += [label for each in earlier.values() for label in each.labels]
    return Division(of, new_labels(of[0], n_parts, taken), rows, *parts, goes_by_direction(found))


def _after(clusters: Clusters, division: Division) -> Clusters:
    stays = np.array([label not in division.of for label in clusters.labels])
    codes = np.append(np.cumsum(stays) - 1, -1)[clusters.codes]
    codes[division.rows] = stays.sum() + division.codes
    kept = (label for label in clusters.labels if label not in division.of)
    return Clusters(clusters.rows, codes, [*kept, *division.labels])


def _with_parts(labels: pd.Series, found: Clustering, divisions: tuple[Division, ...]) -> pd.Series:
    for each in divisions:
        positions = found.rows.dataset.positions
        labels = relabelled(labels, positions[each.rows], each.labels, each.codes)
        # Rows of weight 0 had no part in the split, and go to the nearest part.
        if len(rest := np.flatnonzero(labels.iloc[positions].isin(each.of))):
            codes = Points(rows_to_split(found, rest)).nearest(each.centers)
            labels = relabelled(labels, positions[rest], each.labels, codes)
    return labels
