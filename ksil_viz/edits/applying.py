"""Apply the user's splits, merges and names to a clustering, in that order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array, Matrix, frozen, scatter_into
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.parallel import Workers
from ksil_core.selection.splitting import Division, new_labels, relabel_rows, split_rows
from ksil_core.steps import Steps, silent
from ksil_viz.edits.log import Split
from ksil_viz.edits.matching import Clusters
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering, Scored
from ksil_viz.engine.settings import Pairs
from ksil_viz.geometry.partition import Partition


def uses_cosine(found: Clustering) -> bool:
    """Tell whether the rows are compared by cosine, and so are split at unit length."""
    return found.origin.spherical or found.scored_by()[1].metric == "cosine"


def rows_to_split(found: Clustering, rows: Array) -> Matrix:
    """Return some rows of ``found.rows.dataset``, in the space that they are scored in."""
    matrix, method = found.scored_by()
    if method.metric == "precomputed":
        raise ValueError("The data are distances, and a split needs the rows' own values.")
    X = matrix.X[np.searchsorted(matrix.positions, found.rows.dataset.positions[rows])]
    return unit_rows(X) if uses_cosine(found) else X


@cached()
def apply_splits(found: Clustering, splits: Pairs, workers: Workers) -> Steps[Clustering]:
    """Apply each numbered split in turn, and skip one whose rows match no cluster."""
    clusters = Clusters(found.rows, found.answer.codes, found.answer.names.tolist())
    made: dict[int, Division] = {}
    for number, split in splits:
        if division := (yield from silent(_run_split(found, clusters, split, made))):
            clusters, made[number] = _replace_by_parts(clusters, division), division
    if not made:
        return found
    whole, divisions = found.labeling_at(found.best), tuple(made.values())
    codes = scatter_into(clusters.codes, found.rows.dataset.positions, len(whole.codes), -1)
    names, labels = pd.Index(clusters.labels, tupleize_cols=False), _with_parts(found, divisions)
    labeling = replace(whole, codes=frozen(codes), names=names, given=labels.array)
    own = {"divisions": divisions, "division_numbers": tuple(made), "before_splits": found}
    return (yield from found.rescore(labeling, workers, **own))


def _run_split(
    found: Clustering, clusters: Clusters, split: Split, earlier: Mapping[int, Division]
) -> Steps[Division | None]:
    """Run k-means on the rows of a split's clusters, and give the parts unused labels."""
    codes, n_parts = clusters.to_split(split)
    if n_parts < 2:
        return None
    rows = np.flatnonzero(np.isin(clusters.codes, codes))
    if (parts := (yield from split_rows(rows_to_split(found, rows), n_parts))) is None:
        return None
    of = tuple(clusters.labels[code] for code in sorted(codes))
    taken = [*found.labels.dropna().drop_duplicates().tolist(), *found.origin.own_labels]
    taken += [label for each in earlier.values() for label in each.labels]
    return Division(of, new_labels(of[0], n_parts, taken), rows, *parts, uses_cosine(found))


def _replace_by_parts(clusters: Clusters, division: Division) -> Clusters:
    """Replace the split clusters by their parts, which come last."""
    stays = np.array([label not in division.of for label in clusters.labels])
    codes = np.append(np.cumsum(stays) - 1, -1)[clusters.codes]  # renumber; noise stays -1
    codes[division.rows] = stays.sum() + division.codes
    kept = (label for label in clusters.labels if label not in division.of)
    return Clusters(clusters.rows, codes, [*kept, *division.labels])


def _with_parts(found: Clustering, divisions: tuple[Division, ...]) -> pd.Series:
    """Return the labels on the input's index, with the split rows relabelled by their part."""
    labels, positions = found.labels, found.rows.dataset.positions
    for each in divisions:
        labels = relabel_rows(labels, positions[each.rows], each.labels, each.codes)
        # Rows of weight 0 had no part in the split, and go to the nearest part.
        if len(rest := np.flatnonzero(labels.iloc[positions].isin(each.of))):
            codes = Points(rows_to_split(found, rest)).nearest(each.centers)
            labels = relabel_rows(labels, positions[rest], each.labels, codes)
    return labels


@cached()
def apply_merges(found: Clustering, groups: tuple[int, ...], workers: Workers) -> Steps[Scored]:
    """Merge the clusters that have the same number in ``groups``, and score the rows again."""
    labeling = found.labeling_at(found.best)
    codes = frozen(np.array([*groups, -1])[labeling.codes])  # noise, -1, indexes the last item
    labeling = replace(labeling, codes=codes, names=pd.RangeIndex(max(groups) + 1))
    slots = tuple(slot for at, slot in enumerate(found.slots) if groups.index(groups[at]) == at)
    own = {"groups": groups, "slots": slots, "fitted": codes[found.rows.dataset.positions]}
    return (yield from found.rescore(labeling, workers, **own))


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Clustering):
    """``merged`` under the user's names. ``texts`` has a name for each cluster of ``found``."""

    found: Clustering
    merged: Clustering
    texts: tuple[str, ...]

    @cached_property
    def names(self) -> pd.Index:
        """The distinct names, one for each merged cluster."""
        return pd.Index(list(dict.fromkeys(self.texts)))

    @cached_property
    def mapping(self) -> dict[Any, str]:
        """Each original label's name. Unnamed labels, such as the noise's, become strings."""
        own = dict(zip(self.found.answer.names, self.texts, strict=True))
        present = self.found.labels.dropna().drop_duplicates().tolist()
        return own | {label: str(label) for label in present if label not in own}

    @property
    def labels(self) -> pd.Series:
        """The names on the input's index."""
        return self.found.labels.map(self.mapping)

    def partition(self, frame: int) -> Partition:
        """Return one frame."""
        return replace(self.merged.partition(frame), names=self.names)

    def partitions(self) -> Iterator[Partition]:
        """Yield the frames."""
        return (replace(each, names=self.names) for each in self.merged.partitions())

    @cached()
    def scoring_at(self, frame: int, workers: Workers) -> Steps[SilhouetteReport]:
        """Return the merged clustering's report, under these names."""
        report = yield from self.merged.scoring_at(frame, workers)
        given = pd.Series(report.labeling.given).map(self.mapping).array
        return replace(report, labeling=replace(report.labeling, names=self.names, given=given))


@cached()
def apply_names(found: Clustering, merged: Clustering, texts: tuple[str, ...]) -> Named:
    """Name each found cluster. Those that share a text must be one cluster in ``merged``."""
    same = {each.name: getattr(merged, each.name) for each in fields(Clustering)}
    return Named(found=found, merged=merged, texts=texts, **same)
