"""Compare two labelings of the same rows: contingency tables, matched clusters and scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

from ksil_core.arrays import Array, Matrix
from ksil_core.data.labels import Labeling, encode

MAX_COMPARED_VALUES = 1_000  # more are most likely an identifier or a measurement
NOISE = "noise"


def crosstab(first: Array, second: Array, shape: tuple[int, int]) -> Array:
    """Return the contingency table of two arrays of codes, skipping rows with a negative code."""
    both = (first >= 0) & (second >= 0)
    pairs = first[both].astype(np.intp) * shape[1] + second[both]
    return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)


def pair_up(shared: Matrix) -> Array:
    """Match two clusterings' clusters one to one, so that the pairs have the most rows in common.

    ``shared`` is their contingency table. Each column gets the index of its row, or -1 for none.
    """
    n_others, n_own = shared.shape
    if not sparse.issparse(shared):
        found = np.full(n_own, -1)
        others, own = linear_sum_assignment(shared, maximize=True)
        found[own] = np.where(shared[others, own] > 0, others, -1)
        return found
    worth = sparse.csr_matrix(shared.T)
    worth.data += 1
    # A dummy partner for each cluster, worth 0 shared rows, lets it stay unmatched.
    choices = sparse.hstack([worth, sparse.identity(n_own)], format="csr")
    found = min_weight_full_bipartite_matching(choices, maximize=True)[1]
    return np.where(found < n_others, found, -1)


def match_labels(before: Array, after: Array) -> Array:
    """Give each cluster of ``after`` the code of its best match in ``before``, or -1 for none."""
    both = (before >= 0) & (after >= 0)
    shape = int(before.max(initial=-1)) + 1, int(after.max(initial=-1)) + 1
    if shape[0] * shape[1] <= MAX_COMPARED_VALUES**2:
        return pair_up(crosstab(before, after, shape))
    # The table of a saved clustering with many thousands of clusters would take gigabytes.
    return pair_up(sparse.csr_matrix((np.ones(both.sum()), (before[both], after[both])), shape))


def moved_mask(before: Array, after: Array, partner: Array) -> Array:
    """Tell which rows changed cluster, given the ``partner`` codes from `match_labels`."""
    # An unmatched cluster maps to -2, which equals no code. The appended -1 maps noise to noise.
    return np.append(np.where(partner < 0, -2, partner), -1)[after] != before


def class_scores(classes: Array, codes: Array) -> dict[str, float]:
    """Score clusters against classes, over the rows that have a class. Noise is one more group."""
    pair = classes[classes >= 0], codes[classes >= 0]
    homogeneity, completeness, v_measure = homogeneity_completeness_v_measure(*pair)
    return {
        "ARI": adjusted_rand_score(*pair),
        "NMI": v_measure,  # with the usual arithmetic normalisation they are the same number
        "homogeneity": homogeneity,
        "completeness": completeness,
        "V-measure": v_measure,
    }


@dataclass(frozen=True, eq=False)
class Comparison:
    """Clusters against other labels: the cross-table, the scores, and each row's place in it.

    Each data row is counted in ``table.iloc[lines[i], codes[i]]``, or nowhere if either is -1.
    """

    table: pd.DataFrame
    scores: pd.Series
    codes: Array
    lines: Array


def cross_table(labeling: Labeling, other: pd.Series, name: Any, positions: Array) -> Comparison:
    """Compare over the rows that have a value of ``other``, with a last table row for noise.

    ``positions`` are the rows that were clustered.
    """
    codes, values = encode(other)
    if len(values) > MAX_COMPARED_VALUES:
        raise ValueError(
            f"compare has {len(values):,} different values, past the limit of "
            f"{MAX_COMPARED_VALUES:,}. Bin it first, with pandas.cut."
        )
    if not ((codes >= 0) & (labeling.codes >= 0)).any():
        raise ValueError("compare has no value for any row that is in a cluster.")
    names, lines = labeling.names, labeling.codes.copy()
    noise = positions[(lines[positions] < 0) & (codes[positions] >= 0)]
    if len(noise):
        lines[noise], names = len(names), pd.Index([*names, NOISE], tupleize_cols=False)
    counts = crosstab(lines, codes, (len(names), len(values)))
    table = pd.DataFrame(counts, names.rename("cluster"), values.rename(name))
    scores = class_scores(codes[positions], labeling.codes[positions])
    return Comparison(table, pd.Series(scores), codes, lines)
