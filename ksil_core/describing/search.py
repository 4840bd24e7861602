"""Test every column for traits (how a cluster differs), by its type. Generators yield progress."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, dense, slices
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.texts import Text
from ksil_core.data.sources import rows_of, table_of
from ksil_core.describing import proportions
from ksil_core.describing.comparisons import LOWER_WEIGHT, Comparisons
from ksil_core.describing.numeric import QUANTILES, add_numeric
from ksil_core.describing.proportions import Wording, add_missing, add_shares
from ksil_core.describing.traits import Column, column_maker
from ksil_core.describing.variables import TableReader, Variable
from ksil_core.steps import Steps, phase, silent

CHARACTERS_A_STEP, VALUES_A_STEP, COUNTS_A_STEP = 100_000, 300_000, 100_000
COMMON = 0.3  # a sparse column that is nonzero in more of the rows is tested as a number
WIDE = 100  # a matrix this wide holds words or genes, where high values say more than low


def search(full: TableReader, comparisons: Comparisons) -> Steps[None]:
    """Read the sampled rows of each column, and add its candidate traits to ``comparisons``."""
    reader = replace(full, source=rows_of(full.source, comparisons.sample.rows))
    yield 0
    column_of = column_maker(reader, comparisons.sample.codes)
    variables = yield from silent(reader.read(left_out=()))
    grouped = groupby(variables.of_table, lambda each: each.reader.column)
    by_column = {name: list(parts) for name, parts in grouped}
    names = [name for name, each in reader.readers.items() if name in by_column or each.is_prose]
    n_parts = len(names) + 1
    for at, name in enumerate(names):
        if isinstance(text := reader.readers[name], Text):
            steps = _test_words(comparisons, column_of(name, False), text, reader)
        else:
            steps = _test_column(comparisons, column_of(name, False), by_column[name])
        yield from (at / n_parts for _ in steps)
    if (X := variables.matrix) is not None:
        is_wide = reader.matrix_columns and X.shape[1] >= WIDE
        lower = LOWER_WEIGHT if sparse.issparse(X) or is_wide else 1
        work = _test_matrix(comparisons, X, variables.matrix_columns, column_of, lower)
        yield from phase(work, len(names), n_parts)


def _test_column(comparisons: Comparisons, column: Column, parts: list[Variable]) -> Iterator[None]:
    """Test a column's variables. Most have one, but a multiple-choice column has one per option."""
    is_missing = np.logical_and.reduce([np.isnan(each.values) for each in parts])
    add_missing(comparisons, lambda _: column, is_missing[:, None])
    for reader, values in (each for each in parts if not np.isnan(each.values).all()):
        yield
        if not reader.names:  # numbers or dates
            amounts, unit = reader.amounts(values)
            add_numeric(comparisons, lambda _: column, amounts[None], unit)
            continue
        codes = pd.Index(reader.names, float).get_indexer(values)
        if reader.verb:  # a flag for one answer
            answer = str(reader.line.level)
            proportions.add_answer(comparisons, column, codes, reader.verb, answer)
        else:
            add = proportions.add_scale if reader.is_ordered else proportions.add_levels
            add(comparisons, column, codes, list(reader.names.values()))


def _test_words(
    comparisons: Comparisons, column: Column, text: Text, reader: TableReader
) -> Iterator[None]:
    """Count the texts of each cluster that hold each word. A text without words is missing."""
    sample = comparisons.sample
    if text.words and reader.dataset:  # it was clustered on, so the dataset has each text's words
        rows = pd.Index(reader.dataset.positions).get_indexer(sample.rows)
        has_text = rows >= 0  # -1 is a row that the dataset dropped; the next line zeroes it
        mask = sparse.diags_array(1.0 * has_text) @ (reader.dataset.X[rows] > 0)
    else:
        cells, texts = table_of(reader.source)[column.name], []
        length = np.mean([len(str(each)) for each in cells.iloc[:: len(cells) // 100 + 1]])
        for span in slices(len(cells), int(CHARACTERS_A_STEP / (length + 20)) + 1):
            texts += text.texts(Cells(cells.iloc[span]))
            yield
        has_text, text = np.fromiter(map(bool, texts), bool), text.with_vocabulary(texts)
        add_missing(comparisons, lambda _: column, ~has_text[:, None])
        yield
        if not text.words:
            return
        mask = text.presence(texts)

    def wording(at: int) -> Wording:
        word = text.words[at]
        return Wording(column._replace(key=word), f"says “{word}”", word, f"no {word}")

    counts, known = sample.count(mask), sample.count(has_text[:, None])
    yield from _test_sparse(comparisons, counts, known, wording, len(text.words), lower=0)


def _test_sparse(
    comparisons: Comparisons,
    counts: Matrix,
    known: Array,
    wording: Callable[[int], Wording],
    n_tests: int,
    lower: float,
) -> Iterator[None]:
    """Call `add_shares` on blocks of columns that are small enough to make dense."""
    counts = counts.tocsc()
    for span in slices(counts.shape[1], COUNTS_A_STEP // counts.shape[0] + 1):
        own = _for_block(wording, range(span.start, span.stop))
        add_shares(comparisons, counts[:, span], known, own, n_tests, lower)
        yield


def _test_matrix(
    comparisons: Comparisons,
    X: Matrix,
    names: Sequence[Any],
    column_of: Callable[[Any, bool], Column],
    lower: float,
) -> Steps[None]:
    """Test a matrix in blocks of columns. A rare sparse column counts only as zero or nonzero."""

    def column(at: int) -> Column:
        return column_of(names[at], True)

    def wording(at: int) -> Wording:
        return Wording(own := column(at), "is present", own.title, f"low {own.title}")

    numeric = np.arange(X.shape[1])
    if is_sparse := sparse.issparse(X):
        counts = yield from silent(_presence(comparisons, X))
        is_common = counts.sum(axis=0) > COMMON * X.shape[0]
        rare, numeric = numeric[~is_common], numeric[is_common]
        own = _for_block(wording, rare)
        for _ in _test_sparse(comparisons, counts[:, rare], comparisons.sizes, own, 1, lower):
            yield 0
        X = X[:, numeric].tocsc()
        yield 0
    width = VALUES_A_STEP // max(X.shape[0], QUANTILES * len(comparisons.clusters)) + 1
    # Embedding dimensions rank last, so they get their own blocks, and crowd no other column out.
    is_dimension = np.array([column(at).is_dimension for at in numeric], bool)
    for group in (np.flatnonzero(~is_dimension), np.flatnonzero(is_dimension)):
        for span in slices(len(group), width):
            block, of_block = dense(X[:, group[span]]), _for_block(column, numeric[group[span]])
            add_missing(comparisons, of_block, is_missing := ~np.isfinite(block))
            values = np.ascontiguousarray(np.where(is_missing, np.nan, block).T)
            add_numeric(comparisons, of_block, values, lower=lower, is_sparse=is_sparse)
            yield span.stop / len(numeric)


def _presence(comparisons: Comparisons, X: Matrix) -> Steps[Matrix]:
    """Count each cluster's rows that are not 0 in each column of a sparse matrix."""
    counts = sparse.csr_array((len(comparisons.sizes), X.shape[1]))
    for span in slices(X.shape[0], VALUES_A_STEP * X.shape[0] // max(X.nnz, 1) + 1):
        mask = X[span]
        mask = sparse.csr_array((np.abs(mask.data) > 0, mask.indices, mask.indptr), mask.shape)
        counts += comparisons.sample.count(mask, span)
        yield span.stop / X.shape[0]
    return counts


def _for_block(function: Callable[[int], Any], positions: Any) -> Callable[[int], Any]:
    """Turn a function of a position among all columns into one of a position in a block."""
    return lambda at: function(positions[at])
