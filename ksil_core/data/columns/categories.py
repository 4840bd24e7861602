"""Unordered categories, which are one-hot encoded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import REAL_LEVELS, Cells, Level, fold, is_no_level
from ksil_core.data.columns.reader import Reader, SqlCell
from ksil_core.data.labels import natural_key
from ksil_core.data.plan import Entry, Keys
from ksil_core.data.scaling import ColumnScale
from ksil_core.wording import percent

OTHER = "(other)"
UNSEEN = -1.0  # the number of a level that the fit never saw
JOINED = "Joined the levels of {} that differ only in case or spaces."
# A level is a feature if it is among the commonest, and has this share or this many rows.
MOST_LEVELS, RARE, ENOUGH_ROWS = 30, 0.01, 30


class Share(float):
    """A share of the rows, which shows as a percentage."""

    def __repr__(self) -> str:
        return percent(round(self, 9))


@dataclass(frozen=True)
class Category(Reader):
    """One-hot encodes the ``levels``, with one more feature for all the rest if ``pooled``."""

    kind = "category"
    is_nominal = True
    is_ordered = False
    summary = "categories"

    levels: tuple[str, ...] = ()
    pooled: bool = False

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry:
        """Accept any column. Every word but a placeholder is a level, "Unsure" and "DK" too."""
        levels = cells.levels(~cells.placeholders)
        n_rows = sum(level.rows for level in levels)
        repeats = n_rows <= 2 * sum(level.rows for level in _common(levels))
        return Entry(
            cls.kind,
            missing=cells.spellings(cells.placeholders),
            reason="Its values have no order that is known." if repeats else "",
            note=JOINED if len(set(cells.words)) > len(set(cells.folded)) else "",
            cause="" if repeats else "text",
        )

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Pool the levels that may not be exported and, if it is clustered on, the rare ones."""
        levels = cells.levels(~cells.among(["", *entry.missing]))
        shared, common = [level for level in levels if level.is_shared], _common(levels)
        kept = common if entry.role == "cluster" and len(shared) - len(common) > 1 else shared
        words = tuple(sorted((level.word for level in kept), key=natural_key))
        return replace(self, levels=words, pooled=len(kept) < len(levels))

    @property
    def is_sound(self) -> bool:
        return len(self.levels) == len(set(self.levels)) and bool(self.names)

    def parse(self, cells: Cells) -> Array:
        form = str if self.literal else fold
        known = {form(word): float(at) for word, at in self._spellings.items()}
        return cells.look_up(known, exactly=self.literal)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        """Each level's code. The level 0.1 is also spelled 0.10000000149, as float32 holds it."""
        own = {word: at for at, word in enumerate(self.levels)}
        fractions = (word for word in own if word.lstrip("-").replace(".", "", 1).isdecimal())
        single = ((np.float32(word), own[word]) for word in fractions if "." in word)
        return {str(form(value)): at for value, at in single for form in (str, float)} | own

    def is_missing(self, word: str) -> bool:
        """Tell a refusal or a placeholder that the fit did not see."""
        return not self.literal and is_no_level(word)

    @property
    def other(self) -> float:
        """The code for an unknown word: the pooled level if any, else missing or `UNSEEN`."""
        return len(self.levels) if self.pooled else np.nan if self.write_ins else UNSEEN

    def sql(self, cell: SqlCell) -> str:
        return cell.level([*self._spellings, *REAL_LEVELS])

    @property
    def features(self) -> list[Any]:
        return [f"{self.column} = {level}" for level in self.names.values()]

    def expand(self, values: Array) -> Array:
        indicators = (values == np.arange(len(self.names))[:, None]).astype(np.float64).T
        indicators[np.isnan(values)] = np.nan
        return indicators

    def sql_features(self, value: str) -> list[str]:
        return [f"CASE WHEN {value} = {at} THEN 1 ELSE 0 END" for at in self.names]

    def fill(self, known: Array) -> Array:
        return np.bincount(known.astype(np.intp), minlength=len(self.names)) / len(known)

    def scales(self, known: Array, method: str) -> list[ColumnScale]:
        """Leave the indicators as they are, or a rare level would outweigh all else."""
        return [ColumnScale(is_flag=True)] * len(self.names)

    def restore(self, features: Array) -> Any:
        return shares_of(list(self.names.values()), features)

    @cached_property
    def names(self) -> Mapping[float, str]:
        return dict(enumerate([*self.levels, *[OTHER] * self.pooled]))


def shares_of(names: list[str], rows: Array) -> list[dict[str, float]]:
    """Turn each row into a dict from names to its positive shares, the largest first."""
    orders = np.argsort(-rows, kind="stable").tolist()
    return [
        {names[at]: Share(row[at]) for at in order if row[at] > 1e-12}
        for row, order in zip(rows, orders, strict=True)
    ]


def _common(levels: list[Level]) -> list[Level]:
    """Pick the frequent levels. A rare country "DK" stays too, or it would read as missing."""
    least = min(RARE * sum(level.rows for level in levels), ENOUGH_ROWS)
    return [
        level
        for at, level in enumerate(levels)
        if level.is_shared
        and ((at < MOST_LEVELS and level.rows >= least) or is_no_level(level.word))
    ]
