"""Offer what the columns of a dense or sparse matrix say of the clusters."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix, slices, values_a_row
from ksil_core.data.figures import Unit
from ksil_core.describing.evidence import LOWERED
from ksil_core.describing.quantities import Quantity, enter_quantity, in_order
from ksil_core.describing.sample import Sample
from ksil_core.describing.shares import Mark, Tally, enter_shares
from ksil_core.describing.shortlist import Shortlist
from ksil_core.describing.tables import enter_numbers
from ksil_core.describing.traits import Subject
from ksil_core.steps import Steps, stage

VALUES_A_STEP = 400_000
COMMON = 0.3  # a column stored in more of the rows can differ in amount, and not just in presence
WIDE = 100  # so many columns are words or genes, of which the raised ones tell more


def enter_matrix(
    shortlists: Sequence[Shortlist], X: Matrix, wanted: Array, subject: Callable[[int], Subject]
) -> Steps[None]:
    """Offer the traits of the columns at the positions ``wanted``."""
    if sparse.issparse(X):
        return (yield from _enter_sparse(shortlists, X, wanted, subject))
    rows, lowered = shortlists[0].sample.rows, LOWERED if X.shape[1] >= WIDE else 1
    for block in slices(len(wanted), max(VALUES_A_STEP // len(rows), 1)):
        for at, values in zip(wanted[block], X[np.ix_(rows, wanted[block])].T, strict=True):
            for _ in enter_numbers(shortlists, subject(at), values, Unit(), lowered):
                yield block.start / len(wanted)


def _enter_sparse(
    shortlists: Sequence[Shortlist], X: Matrix, wanted: Array, subject: Callable[[int], Subject]
) -> Steps[None]:
    sample = shortlists[0].sample
    counts = yield from stage(_presence(sample, X), 0, 0.3)
    is_common = (counts.T @ np.ones(counts.shape[0]))[wanted] > COMMON * len(sample.rows)
    rare = wanted[~is_common]

    def mark(at: int) -> Mark:
        about = subject(rare[at])
        return Mark(about, "is present", about.name, f"low {about.name}", about.name)

    for _ in enter_shares(shortlists, Tally(counts[:, rare], sample.sizes, mark)):
        yield 0.3
    if is_common.any():
        yield from stage(_enter_common(shortlists, X, wanted[is_common], subject), 0.4, 1)


def _row_blocks(sample: Sample, X: Matrix) -> Iterator[slice]:
    return slices(len(sample.rows), int(VALUES_A_STEP / max(values_a_row(X), 1)) + 1)


def _presence(sample: Sample, X: Matrix) -> Steps[Matrix]:
    """Count each cluster's rows that are not 0 in each column."""
    counts = sparse.csr_array((len(sample.groups), X.shape[1]), dtype=np.int32)
    for block in _row_blocks(sample, X):
        part, codes = X[sample.rows[block]], sample.codes[block]
        part.data = (np.abs(part.data) > 0).astype(np.int32)
        entries = np.ones(len(codes), np.int32), (codes, np.arange(len(codes)))
        found = sparse.csr_array(entries, (len(sample.groups), len(codes))) @ part
        counts = counts + found
        yield block.stop / len(sample.rows)
    return counts


def _enter_common(
    shortlists: Sequence[Shortlist], X: Matrix, wanted: Array, subject: Callable[[int], Subject]
) -> Steps[None]:
    sample, parts = shortlists[0].sample, []
    for block in _row_blocks(sample, X):
        parts.append(X[sample.rows[block]][:, wanted].tocsc())
        yield 0
    for block in slices(len(wanted), max(VALUES_A_STEP // len(sample.rows), 1)):
        few = np.vstack([part[:, block].toarray() for part in parts])
        for at, values in zip(wanted[block], few.T, strict=True):
            ordered, codes = in_order(sample, values)
            enter_quantity(shortlists, Quantity(subject(at), ordered, codes, Unit(), LOWERED, True))
            yield block.start / len(wanted)
