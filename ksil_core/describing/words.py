"""Count the words of a column of free text."""

from collections.abc import Generator

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array
from ksil_core.data.columns.texts import words_of
from ksil_core.describing.sample import Sample
from ksil_core.describing.shares import Mark, Tally, count_pairs
from ksil_core.describing.traits import Subject

CHARACTERS_A_STEP = 100_000


def tally_words(sample: Sample, subject: Subject, texts: Array) -> Generator[None, None, Tally]:
    """Count the texts of each cluster that hold each word. An empty text is a gap."""
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    starts = np.flatnonzero(np.diff(np.cumsum(lengths + 20) // CHARACTERS_A_STEP)) + 1
    numbers: dict[str, int] = {}
    counts = sparse.csr_array((len(sample.groups), 1), dtype=np.int32)
    for rows in np.split(np.arange(len(texts)), starts):
        found = [words_of(text) for text in texts[rows]]
        marks = [numbers.setdefault(word, len(numbers)) for words in found for word in words]
        clusters = np.repeat(sample.codes[rows], [len(words) for words in found])
        counts.resize(len(sample.groups), max(len(numbers), 1))
        counts = counts + count_pairs(clusters, np.array(marks, np.intp), counts.shape)
        yield
    vocabulary = list(numbers)

    def mark(at: int) -> Mark:
        word = vocabulary[at]
        return Mark(subject, f"says “{word}”", word, f"no {word}", word)

    return Tally(counts, sample.count(lengths > 0), mark, counts.shape[1], lowered=0)
