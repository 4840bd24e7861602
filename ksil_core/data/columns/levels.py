"""Columns of words that repeat: in an order, or in none."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import Cells, fold, is_no_answer
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.scales import plain_step, synonyms

OTHER = "(other)"
UNSEEN = -1.0
REAL_LEVELS = ("none", "na")  # placeholders among numbers, but "no pets" and "North America" here


@dataclass(frozen=True)
class Ordinal(Reader):
    """Steps of a scale as their ``ranks``. Of the ``levels`` with one rank, the first names it."""

    kind = "ordinal"
    holds = "the steps of its scale"
    remedy = "Write it as the fitted rows did."

    levels: tuple[str, ...] = ()
    ranks: tuple[float, ...] = ()

    @cached_property
    def names(self) -> Mapping[float, str]:
        """The steps that the fit saw."""
        first = dict(zip(self.ranks[::-1], self.levels[::-1], strict=True))
        return {rank: first[rank] for rank in sorted(first) if rank % 1 == 0}

    def parse(self, cells: Cells) -> Array:
        """Return each word's rank."""
        exact = dict(zip(self.levels, self.ranks, strict=True))
        loose = {} if cells.words.isin([*exact, *self.gaps]).all() else synonyms(exact)
        return np.array([exact.get(w, loose.get(plain_step(w), np.nan)) for w in cells.words])


@dataclass(frozen=True)
class Category(Reader):
    """A column of 0 and 1 for each of the ``levels``, and if ``pooled`` one for all the others."""

    kind = "category"

    levels: tuple[str, ...] = ()
    pooled: bool = False

    @cached_property
    def names(self) -> Mapping[float, str]:
        """Each level by its number."""
        return dict(enumerate([*self.levels, *[OTHER] * self.pooled]))

    @property
    def features(self) -> list[Any]:
        """The names of the columns that it makes."""
        return [f"{self.column} = {level}" for level in self.names.values()]

    def parse(self, cells: Cells) -> Array:
        """Return each word's number. One that the fit did not see joins the pool, or has none."""
        form = str if self.literal else fold
        known = {form(level): float(at) for at, level in enumerate(self.levels)}
        other = len(self.levels) if self.pooled else UNSEEN

        def number_of(word: str) -> float:
            if (key := form(word)) in known:
                return known[key]
            return np.nan if self.is_gap(word) else other

        return np.array(list(map(number_of, cells.words)), dtype=float)

    def is_gap(self, word: str) -> bool:
        """Tell whether a word that is no level stands for no answer."""
        return word == "" if self.literal else is_no_level(word) or word in self.gaps

    def expand(self, values: Array) -> Array:
        """Return the indicators, all NaN for a gap."""
        indicators = (values == np.arange(len(self.names))[:, None]).astype(np.float64).T
        indicators[np.isnan(values)] = np.nan
        return indicators


def is_no_level(word: str) -> bool:
    """Tell a blank, a placeholder or a refusal among the levels of a category."""
    return is_no_answer(word) and fold(word) not in REAL_LEVELS
