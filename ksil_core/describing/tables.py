"""Read the sampled rows of each column, of a table or a matrix, and offer its traits."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, slices, sum_by_cluster, taken, values_a_row
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import Text, Words
from ksil_core.data.figures import Unit
from ksil_core.describing import shares
from ksil_core.describing.measures import Measure, measured
from ksil_core.describing.quantities import Quantity, enter_quantity, in_order
from ksil_core.describing.sample import Sample
from ksil_core.describing.shares import enter_shares
from ksil_core.describing.shortlist import LOWERED, Shortlist
from ksil_core.describing.traits import Subject
from ksil_core.steps import Steps, aside

CHARACTERS_A_STEP = 100_000
VALUES_A_STEP = 400_000
COMMON = 0.3  # a column stored in more of the rows can differ in amount, and not just in presence
WIDE = 100  # so many columns are words or genes, of which the raised ones tell more


def enter_column(
    shortlists: Sequence[Shortlist], subject: Subject, column: pd.Series, reader: Reader
) -> Iterator[None]:
    """Offer a column's traits."""
    sample = shortlists[0].sample
    cells = Cells(column.iloc[sample.rows])
    if isinstance(reader, Text):
        return (yield from _enter_words(shortlists, subject, cells, reader))
    parts = measured(reader, cells)
    yield
    if parts and (empty := np.logical_and.reduce([np.isnan(each.values) for each in parts])).any():
        yield from enter_shares(shortlists, shares.tally_missing(sample, subject, empty))
    for part in parts:
        if not np.isnan(part.values).all():
            yield from _enter_part(shortlists, subject, part)


def _enter_part(shortlists: Sequence[Shortlist], subject: Subject, part: Measure) -> Iterator[None]:
    reader, sample = part.reader, shortlists[0].sample
    if not reader.names:
        return _enter_numbers(shortlists, subject, *reader.amounts(part.values))
    codes, levels = pd.Index(reader.names, float).get_indexer(part.values), [*reader.names.values()]
    if reader.verb:
        tally = shares.tally_answer(sample, subject, codes, reader.verb, str(reader.line.level))
    else:
        count = shares.tally_steps if reader.is_ordered else shares.tally_categories
        tally = count(sample, subject, codes, levels)
    return enter_shares(shortlists, tally)


def _enter_numbers(
    shortlists: Sequence[Shortlist], subject: Subject, values: Array, unit: Unit, lowered: float = 1
) -> Iterator[None]:
    """Offer a column of numbers, as two categories if it has just two plain values."""
    sample = shortlists[0].sample
    ordered, codes, weights = in_order(sample, values)
    if np.count_nonzero(ordered[1:] != ordered[:-1]) == 1 and unit in (Unit(), Unit("year")):
        codes, distinct = pd.factorize(values)
        levels = [f"{each:.10g}" for each in distinct]
        yield from enter_shares(shortlists, shares.tally_categories(sample, subject, codes, levels))
    else:
        enter_quantity(shortlists, Quantity(subject, ordered, codes, weights, unit, lowered))
        yield


def _enter_words(
    shortlists: Sequence[Shortlist], subject: Subject, cells: Cells, reader: Text
) -> Iterator[None]:
    """Count the texts of each cluster that hold each word. A text without words is missing."""
    sample, texts = shortlists[0].sample, list[Words]()
    lengths = cells.by_row(list(map(len, cells.words)), 0)
    starts = np.flatnonzero(np.diff(np.cumsum(lengths + 20) // CHARACTERS_A_STEP)) + 1
    for rows in np.split(np.arange(len(lengths)), starts):
        texts += reader.texts(Cells(cells.column.iloc[rows]))
        yield
    if not (is_written := np.fromiter(map(bool, texts), bool)).all():
        yield from enter_shares(shortlists, shares.tally_missing(sample, subject, ~is_written))
    if not (reader := reader if reader.words else reader.with_vocabulary(texts)).words:
        return
    yield

    def mark(at: int) -> shares.Mark:
        word = reader.words[at]
        return shares.Mark(subject, f"says “{word}”", word, f"no {word}", word)

    counts = sum_by_cluster(
        reader.presence(texts), sample.codes, len(sample.groups), sample.row_weights
    )
    known = sample.count(is_written)
    yield from enter_shares(
        shortlists, shares.Tally(counts, known, mark, len(reader.words), lowered=0)
    )


def enter_matrix(
    shortlists: Sequence[Shortlist], X: Matrix, wanted: Array, subject: Callable[[int], Subject]
) -> Steps[None]:
    """Offer the traits of the columns at the positions ``wanted``."""
    if sparse.issparse(X):
        return (yield from _enter_sparse(shortlists, X, wanted, subject))
    rows, lowered = shortlists[0].sample.rows, LOWERED if X.shape[1] >= WIDE else 1
    for block in slices(len(wanted), max(VALUES_A_STEP // len(rows), 1)):
        for at, values in zip(wanted[block], X[np.ix_(rows, wanted[block])].T, strict=True):
            for _ in _enter_numbers(shortlists, subject(at), values, Unit(), lowered):
                yield block.start / len(wanted)


def _enter_sparse(
    shortlists: Sequence[Shortlist], X: Matrix, wanted: Array, subject: Callable[[int], Subject]
) -> Steps[None]:
    sample = shortlists[0].sample
    counts = yield from aside(_presence(sample, X))
    is_common = (counts.T @ np.ones(counts.shape[0]))[wanted] > COMMON * len(sample.rows)
    rare = wanted[~is_common]

    def mark(at: int) -> shares.Mark:
        about = subject(rare[at])
        return shares.Mark(about, "is present", about.name, f"low {about.name}", about.name)

    for _ in enter_shares(shortlists, shares.Tally(counts[:, rare], sample.sizes, mark)):
        yield 0
    if is_common.any():
        yield from _enter_common(shortlists, X, wanted[is_common], subject)


def _row_blocks(sample: Sample, X: Matrix) -> Iterator[slice]:
    return slices(len(sample.rows), int(VALUES_A_STEP / max(values_a_row(X), 1)) + 1)


def _presence(sample: Sample, X: Matrix) -> Steps[Matrix]:
    """Count each cluster's rows that are not 0 in each column."""
    counts = sparse.csr_array((len(sample.groups), X.shape[1]), dtype=np.int32)
    for block in _row_blocks(sample, X):
        part, codes = X[sample.rows[block]], sample.codes[block]
        part.data = (np.abs(part.data) > 0).astype(np.int32)
        counts = counts + sum_by_cluster(
            part, codes, len(sample.groups), taken(sample.row_weights, block)
        )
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
            ordered = in_order(sample, values)
            enter_quantity(shortlists, Quantity(subject(at), *ordered, Unit(), LOWERED, True))
            yield block.start / len(wanted)
