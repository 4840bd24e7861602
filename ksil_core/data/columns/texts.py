"""A column of free text, as the TF-IDF of its words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, filterfalse, repeat
from typing import Any, Self

import numpy as np
import regex
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.preprocessing import normalize

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns.cells import Cells, is_no_answer
from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import Entry, Keys
from ksil_core.data.privacy import may_export
from ksil_core.data.table import as_floats

# Saved files hold the words that these give, so they must go on giving the same.
WORD = regex.compile(r"[\p{L}\p{N}_][\p{L}\p{N}\p{M}_\u200c\u200d]+(?:['’]t\b)?")
PLAIN_WORD = re.compile(r"\w\w+(?:'t\b)?")  # the same for ASCII, and quicker
WORD_OF_VERSION_2 = re.compile(r"\b[^\W\d_]\w+(?:['’]t\b)?")
ADDRESS = re.compile(r"(?<!\S)\S+@\S+|https?://\S+")
# scikit-learn's list holds some words that are topics, and lacks a few that are not.
TOPICS = {"amount", "bill", "call", "empty", "fire", "interest", "system", "thick", "thin"}
FILLERS = {"did", "does", "doing", "got", "having", "just", "ll", "really", "ve"}
STOP_WORDS = (ENGLISH_STOP_WORDS - TOPICS) | FILLERS

IDENTIFIER = re.compile(r"(.*\d){5}")  # a word with five digits may be an account number
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")

LEAST_TEXTS = 2  # that a word must occur in to join the vocabulary
MOST_WORDS = 10_000
SAMPLE_ROWS, FEW_LEVELS, SHORT_ANSWER = 500, 10, 60

Words = tuple[str, ...]


@dataclass(frozen=True)
class Text(Reader):
    """A feature for each of the ``words``: its ``idf`` in a text that has the word, and else 0."""

    kind = "text"
    is_prose = True
    parts = ()  # nothing that has a mean

    words: tuple[str, ...] = ()
    idf: tuple[float, ...] = ()

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Tell free text from categories, which are few, and from names, which have capitals."""
        prose = Entry(cls.kind, cause="text", reason="It holds free text.")
        if asked is not None or not cells.is_words or cells.is_categorical:
            return None if asked is None else prose
        few = cells.sample(SAMPLE_ROWS)
        texts, rows = few.words[~few.unanswered], few.counts[~few.unanswered]
        words = [word for text in texts for word in text[:200].split() if word[0].isalpha()]
        length, is_varied = len(words) / max(len(texts), 1), 2 * len(texts) > rows.sum()
        if is_unspaced(texts) and is_varied:
            return prose
        if length >= 2 and (is_varied or (length >= 4 and len(texts) > FEW_LEVELS)):
            is_names = length < 5 and np.mean([word[0].isupper() for word in words]) > 0.6
            if is_varied or not is_names:
                return replace(prose, cause="identifier") if is_names else prose
        return None

    def words_of(self, text: str) -> Words:
        """List a text's distinct words in lower case, without stop words, e-mails and links."""
        if len(text) < SHORT_ANSWER and is_no_answer(text):
            return ()
        plain = (ADDRESS.sub(" ", text) if "@" in text or "://" in text else text).lower()
        if self.literal or plain.isascii():
            found = (WORD_OF_VERSION_2 if self.literal else PLAIN_WORD).findall(plain)
        else:
            found = WORD.findall(unicodedata.normalize("NFC", plain))
        words = filterfalse(str.isdigit, filterfalse(STOP_WORDS.__contains__, dict.fromkeys(found)))
        if "'" in plain or "’" in plain:
            return tuple(word for word in words if word[-2] not in "'’")  # drop "don't" and so on
        return tuple(words)

    def texts(self, cells: Cells) -> list[Words]:
        """List the words of each row."""
        is_missing = cells.among(self.missing) if self.missing else np.zeros(len(cells.words))
        pairs = zip(cells.words, is_missing, strict=True)
        found = [() if skip else self.words_of(text) for text, skip in pairs]
        return [found[code] if code >= 0 else () for code in cells.codes.tolist()]

    def with_vocabulary(self, texts: Sequence[Words]) -> Self:
        """Return a copy with the commonest words that several people wrote, identifiers aside."""
        if not (copies := Counter(filter(None, texts))):
            return self
        counter, rows = CountVectorizer(analyzer=list), np.array(list(copies.values()))
        holds, words = counter.fit_transform(copies), counter.get_feature_names_out()
        uses = holds.T @ rows
        shared = np.flatnonzero(may_export(rows, holds))
        kept = [at for at in shared if not IDENTIFIER.match(words[at])]
        kept = sorted(sorted(kept, key=lambda at: -uses[at])[:MOST_WORDS])
        idf = np.log((1 + rows.sum()) / (1 + uses[kept])) + 1
        return replace(self, words=tuple(words[kept].tolist()), idf=tuple(idf.tolist()))

    @property
    def is_sound(self) -> bool:
        return 0 < len(set(self.words)) == len(self.words) == len(self.idf)

    @property
    def features(self) -> list[Any]:
        return list(self.words)

    @property
    def summary(self) -> str:
        return f"the TF-IDF of {len(self.words):,} words"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}

    def presence(self, texts: Sequence[Words]) -> Matrix:
        """Mark the known words of each text."""
        words = chain.from_iterable(texts)
        places = np.fromiter(map(self._places.get, words, repeat(-1)), np.int32)
        rows = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, texts)))
        known = (rows[places >= 0], places[places >= 0])
        return sparse.csr_array((np.ones(len(known[0])), known), (len(texts), len(self.words)))

    def tfidf(self, texts: Sequence[Words]) -> Matrix:
        """Return TF-IDF rows whose norm is the share of known words, with NaN for no words."""
        known = self.presence(texts)
        n_words = np.fromiter(map(len, texts), np.intp, len(texts))
        shares = np.diff(known.indptr) / np.maximum(n_words, 1)
        rows = _scale_rows(normalize(known @ sparse.diags_array(np.array(self.idf))), shares)
        blank = np.flatnonzero(n_words == 0)
        missing = sparse.csr_array((np.full(len(blank), np.nan), (blank, 0 * blank)), rows.shape)
        return as_floats(rows + missing)


def normalize_tfidf(tfidf: Matrix) -> Matrix:
    """Scale rows to unit length. A row without a known word is all zeros."""
    rows = tfidf.copy()
    rows.data[np.isnan(rows.data)] = 0
    rows.eliminate_zeros()
    return normalize(rows, copy=False)


def as_if_new(tfidf: Matrix) -> Matrix:
    """Shrink each fitted row's norm to leave-one-out: drop the share of words known only by it."""
    has_word = sparse.csr_array(tfidf > 0, dtype=np.float64)
    is_safe = has_word.sum(axis=0) > LEAST_TEXTS
    n_known = has_word.sum(axis=1)
    return _scale_rows(tfidf, np.where(n_known, has_word @ is_safe / np.maximum(n_known, 1), 1))


def _scale_rows(rows: Matrix, factors: Array) -> Matrix:
    return sparse.diags_array(factors, format="csr") @ rows


def is_unspaced(texts: Array) -> bool:
    """Tell whether texts are in a script that puts no spaces between its words."""
    sample = "".join(text[:200] for text in texts[:SAMPLE_ROWS])
    return 2 * len(UNSPACED.findall(sample)) > len(sample)
