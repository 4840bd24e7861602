"""A column of free text, as the TF-IDF of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from ksil_core.arrays import Array, Matrix, spread_rows
from ksil_core.data.columns.cells import Cells, is_no_answer
from ksil_core.data.columns.reader import Reader
from ksil_core.data.table import as_floats
from ksil_core.wording import quoted

# Saved files hold the words that these give, so they must go on giving the same.
WORD = re.compile(r"\b[^\W\d_]\w+(?:['’]t\b)?")
ADDRESS = re.compile(r"(?<!\S)\S+@\S+|https?://\S+")
# scikit-learn's list holds some words that are topics, and lacks a few that are not.
TOPICS = {"amount", "bill", "call", "empty", "fire", "interest", "system", "thick", "thin"}
FILLERS = {"did", "does", "doing", "got", "having", "just", "ll", "really", "ve"}
STOP_WORDS = (ENGLISH_STOP_WORDS - TOPICS) | FILLERS

LEAST_TEXTS = 2  # a word in one text joins it to no other, and would give that text away
MOST_WORDS = 10_000
PROBED, FEW_LEVELS, SHORT_ANSWER = 500, 10, 60


@dataclass(frozen=True)
class Text(Reader):
    """A feature for each of the ``words``, which weighs its ``idf`` in a text that has it."""

    kind = "text"

    words: tuple[str, ...] = ()
    idf: tuple[float, ...] = ()

    @property
    def features(self) -> list[Any]:
        """The names of the columns that it makes."""
        return list(self.words)

    @cached_property
    def _counter(self) -> CountVectorizer:
        return CountVectorizer(analyzer=list, vocabulary=self.words, dtype=np.float64)

    def weighed(self, texts: Sequence[list[str]]) -> Matrix:
        """Return rows whose length is the share of a text's words that are known; NaN for none."""
        known = sparse.csr_array(self._counter.transform(texts))
        n_words = np.fromiter(map(len, texts), np.intp, len(texts))
        shares = np.diff(known.indptr) / np.maximum(n_words, 1)
        rows = _times(normalize(known @ sparse.diags_array(np.array(self.idf))), shares)
        blank = np.flatnonzero(n_words == 0)
        gaps = sparse.csr_array((np.full(len(blank), np.nan), (blank, 0 * blank)), rows.shape)
        return as_floats(rows + gaps)


def unit_texts(weighed: Matrix) -> Matrix:
    """Bring rows to length 1. One without a known word is all zeros."""
    rows = weighed.copy()
    rows.data[np.isnan(rows.data)] = 0
    rows.eliminate_zeros()
    return normalize(rows, copy=False)


def as_if_new(weighed: Matrix) -> Matrix:
    """Shorten the fitted rows by the words that are known only thanks to themselves."""
    has_word = sparse.csr_array(weighed > 0, dtype=np.float64)
    is_safe = has_word.sum(axis=0) > LEAST_TEXTS
    n_known = has_word.sum(axis=1)
    return _times(weighed, np.where(n_known, has_word @ is_safe / np.maximum(n_known, 1), 1))


def _times(rows: Matrix, factors: Array) -> Matrix:
    return sparse.diags_array(factors, format="csr") @ rows


def words_of(text: str) -> list[str]:
    """List a text's distinct words in lower case, without stop words, e-mails and links."""
    plain = ADDRESS.sub(" ", text) if "@" in text or "://" in text else text
    found = dict.fromkeys(WORD.findall(plain.lower()))
    return [word for word in found if word not in STOP_WORDS and word[-2] not in "'’"]


def words_by_row(column: pd.Series) -> list[list[str]]:
    """List each text's words. A placeholder or a refusal has none."""
    cells = Cells.of(column)
    found = [
        [] if len(text) < SHORT_ANSWER and is_no_answer(text) else words_of(text)
        for text in cells.words
    ]
    return [found[code] if code >= 0 else [] for code in cells.codes.tolist()]


def holds_texts(column: pd.Series) -> bool:
    """Tell free text from names and codes, which are shorter, and from levels, which are few."""
    if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    known = column.dropna()
    few = known.iloc[spread_rows(len(known), PROBED)]
    texts = [text[:200] for text in few if isinstance(text, str) and not is_no_answer(text[:200])]
    n_words = sum(word[0].isalpha() for text in texts for word in text.split())
    is_varied = 2 * len(set(texts)) > len(texts)
    repeats = not is_varied and len(set(texts)) <= FEW_LEVELS
    return bool(texts) and not repeats and n_words >= len(texts) * (2 if is_varied else 3)


def read_texts(column: pd.Series) -> tuple[Text, Matrix]:
    """Learn the words of a column, and weigh its texts by them."""
    texts = words_by_row(column)
    vectorizer = TfidfVectorizer(analyzer=list, min_df=LEAST_TEXTS, max_features=MOST_WORDS)
    try:
        vectorizer.fit([words for words in texts if words])
    except ValueError:
        raise ValueError(
            f"No two texts of column {quoted(column.name)} share a word, but for stop words, so "
            "there is nothing to cluster them by."
        ) from None
    words, idf = vectorizer.get_feature_names_out().tolist(), vectorizer.idf_.tolist()
    reader = Text(column.name, words=tuple(words), idf=tuple(idf))
    return reader, reader.weighed(texts)
