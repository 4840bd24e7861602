"""Which columns go together, by a chi-squared test of each pair."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from ksil_core.arrays import Array
from ksil_core.ordering import even_sample

SAMPLE_ROWS = 3_000
MOST_COLUMNS, MOST_LEVELS = 1_000, 3_000  # past these, the pairs are too many to be worth a look
CHANCE = 0.01  # that an unrelated column passes for related to any other
FEW_VALUES = 4


@dataclass(frozen=True, eq=False)
class Association:
    """For each pair of columns, how surely and how closely they go together."""

    chance: Array  # of so much agreement between unrelated columns
    share: Array  # of the first one's variation that the second accounts for, from 0 to 1
    n_rows: int

    @classmethod
    def of(cls, values: Array, is_nominal: Array) -> Self | None:
        """Test columns of numbers, in quartiles, and of levels. Return None for too many."""
        if not 1 < values.shape[1] <= MOST_COLUMNS:
            return None
        sample = even_sample(values, SAMPLE_ROWS)
        parts = list(map(_indicators, sample.T, is_nominal))
        widths = np.array([part.shape[1] for part in parts])
        if widths.sum() > MOST_LEVELS:
            return None
        starts, marks = np.cumsum(widths) - widths, np.hstack(parts, dtype=np.float32)

        def by_pair(cells: Array, *axes: int) -> Array:
            for axis in axes:
                cells = np.add.reduceat(cells, starts, axis)
            return cells

        # A pair's table counts only the rows that have both.
        both = (marks.T @ marks).astype(np.float64)
        margins = by_pair(both, 1)
        n_rows, levels = by_pair(margins, 0), by_pair(1.0 * (margins > 0), 0)
        wide = np.repeat(np.maximum(margins, 1), widths, axis=1)
        squared = n_rows * (by_pair(both**2 / wide / wide.T, 0, 1) - 1)
        steps = np.maximum(levels - 1, 0)
        freedom = steps * steps.T * (1 - np.eye(len(widths)))
        chance = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), np.maximum(squared, 0)), 1)
        beyond_chance = np.maximum(squared - freedom, 0) * (freedom > 0)
        return cls(chance, beyond_chance / np.maximum(n_rows * steps, 1), len(sample))

    @property
    def unrelated(self) -> Array:
        """Whether each column is independent of every other, as far as the rows tell."""
        return self.chance.min(axis=1) > CHANCE / len(self.chance)

    @property
    def is_any(self) -> bool:
        """Whether some pair goes together beyond the luck of the luckiest of so many."""
        return bool(self.chance.min() < CHANCE / 10 / self.chance.size)


def _indicators(column: Array, is_nominal: bool) -> Array:
    known = column[~np.isnan(column)]
    levels = np.unique(known)
    if is_nominal or len(levels) <= FEW_VALUES:
        return column[:, None] == (levels if len(levels) else np.zeros(1))
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
    places = np.searchsorted(np.minimum(cuts, levels[-2]), column)
    return (places[:, None] == np.arange(len(cuts) + 1)) & ~np.isnan(column)[:, None]
