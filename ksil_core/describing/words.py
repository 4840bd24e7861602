"""Count the words of a column of free text."""

import re
from collections.abc import Generator

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ksil_core.arrays import Array
from ksil_core.describing.sample import Sample
from ksil_core.describing.shares import Mark, Tally, count_pairs
from ksil_core.describing.traits import Subject

CHARACTERS_A_STEP = 100_000
WORD = re.compile(r"\b[^\W\d_]\w+(?:['’]t\b)?")
ADDRESS = re.compile(r"(?<!\S)\S+@\S+|https?://\S+")
# scikit-learn's list holds some words that are topics, and lacks a few that are not.
TOPICS = {"amount", "bill", "call", "empty", "fire", "interest", "system", "thick", "thin"}
FILLERS = {"did", "does", "doing", "got", "having", "just", "ll", "really", "ve"}
STOP_WORDS = (ENGLISH_STOP_WORDS - TOPICS) | FILLERS


def words_of(text: str) -> list[str]:
    """List a text's distinct words in lower case, without stop words, e-mails and links."""
    plain = ADDRESS.sub(" ", text) if "@" in text or "://" in text else text
    found = dict.fromkeys(WORD.findall(plain.lower()))
    return [word for word in found if word not in STOP_WORDS and word[-2] not in "'’"]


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
