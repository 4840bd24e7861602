"""Offer the words of a column of free text."""

from collections.abc import Iterator, Sequence

import numpy as np

from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.texts import Text, Words
from ksil_core.describing.shares import Mark, Tally, count_pairs, enter_shares, tally_gaps
from ksil_core.describing.shortlist import Shortlist
from ksil_core.describing.traits import Subject

CHARACTERS_A_STEP = 100_000


def enter_words(
    shortlists: Sequence[Shortlist], subject: Subject, cells: Cells, reader: Text
) -> Iterator[None]:
    """Count the texts of each cluster that hold each word. A text without words is missing."""
    sample, texts = shortlists[0].sample, list[Words]()
    lengths = cells.by_row(cells.words.str.len(), 0)
    starts = np.flatnonzero(np.diff(np.cumsum(lengths + 20) // CHARACTERS_A_STEP)) + 1
    for rows in np.split(np.arange(len(lengths)), starts):
        texts += reader.texts(Cells(cells.column.iloc[rows]))
        yield
    if not (is_written := np.fromiter(map(bool, texts), bool)).all():
        yield from enter_shares(shortlists, tally_gaps(sample, subject, ~is_written))
    if not (reader := reader if reader.words else reader.knowing(texts)).words:
        return
    yield
    members = count_pairs(sample.codes, np.arange(len(texts)), (len(sample.groups), len(texts)))

    def mark(at: int) -> Mark:
        word = reader.words[at]
        return Mark(subject, f"says “{word}”", word, f"no {word}", word)

    counts, known = members @ reader.presence(texts), sample.count(is_written)
    yield from enter_shares(shortlists, Tally(counts, known, mark, len(reader.words), lowered=0))
