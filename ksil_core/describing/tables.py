"""Read the sampled rows of a table's column, and offer what it says of the clusters."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import Text
from ksil_core.data.figures import Unit
from ksil_core.describing import shares
from ksil_core.describing.measures import Measure, measured
from ksil_core.describing.quantities import Quantity, enter_quantity, in_order
from ksil_core.describing.shares import enter_shares
from ksil_core.describing.shortlist import Shortlist
from ksil_core.describing.traits import Subject
from ksil_core.describing.words import enter_words


def enter_column(
    shortlists: Sequence[Shortlist], subject: Subject, column: pd.Series, reader: Reader
) -> Iterator[None]:
    """Offer a column's traits."""
    sample = shortlists[0].sample
    cells = Cells(column.iloc[sample.rows])
    if isinstance(reader, Text):
        return (yield from enter_words(shortlists, subject, cells, reader))
    parts = measured(reader, cells)
    yield
    if parts and (gaps := np.logical_and.reduce([np.isnan(each.values) for each in parts])).any():
        yield from enter_shares(shortlists, shares.tally_gaps(sample, subject, gaps))
    for part in parts:
        if not np.isnan(part.values).all():
            yield from _enter_part(shortlists, subject, part)


def _enter_part(shortlists: Sequence[Shortlist], subject: Subject, part: Measure) -> Iterator[None]:
    reader, sample = part.reader, shortlists[0].sample
    if not reader.names:
        return enter_numbers(shortlists, subject, *reader.amounts(part.values))
    codes, levels = pd.Index(reader.names, float).get_indexer(part.values), [*reader.names.values()]
    if reader.verb:
        tally = shares.tally_answer(sample, subject, codes, reader.verb, str(reader.line.level))
    else:
        count = shares.tally_steps if reader.is_ordered else shares.tally_categories
        tally = count(sample, subject, codes, levels)
    return enter_shares(shortlists, tally)


def enter_numbers(
    shortlists: Sequence[Shortlist], subject: Subject, values: Array, unit: Unit, lowered: float = 1
) -> Iterator[None]:
    """Offer a column of numbers, as two categories if it has just two plain values."""
    sample = shortlists[0].sample
    ordered, codes = in_order(sample, values)
    if np.count_nonzero(ordered[1:] != ordered[:-1]) == 1 and unit in (Unit(), Unit("year")):
        codes, distinct = pd.factorize(values)
        levels = [f"{each:.10g}" for each in distinct]
        yield from enter_shares(shortlists, shares.tally_categories(sample, subject, codes, levels))
    else:
        enter_quantity(shortlists, Quantity(subject, ordered, codes, unit, lowered))
        yield
