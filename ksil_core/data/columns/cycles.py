"""Cyclic columns, such as hours, weekdays and compass directions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np

from ksil_core.arrays import Array, in_order
from ksil_core.data.columns.categories import Category
from ksil_core.data.columns.cells import Cells, fold, spelling
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader, SqlCell
from ksil_core.data.plan import Entry, Keys
from ksil_core.data.scaling import ColumnScale
from ksil_core.wording import quoted

NAMED_HOUR = re.compile(r"(?<!per )\b(hour|hr)( ?of ?(the )?day)?$")
PERIODS = (7, 12, 24, 360)
ARCS, MOST_STEPS = 6, 12  # descriptions bin a cycle of over MOST_STEPS into ARCS arcs
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
MONTHS = "January February March April May June July August September October November December"
POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
WINDS = {"N": "north", "E": "east", "S": "south", "W": "west"}
USUAL_ORDERS = [(*DAYS.split(),), (*MONTHS.split(),), (*POINTS.split()[::2],), (*POINTS.split(),)]


@dataclass(frozen=True)
class Cycle(Number):
    """Encodes numbers, or each word's position in ``order``, as a cosine and a sine."""

    kind = "cycle"
    keys = ("order", "period")
    holds = "the values of its cycle"
    remedy = "Give its words in the column's order, or put this one in its missing, in plan=."

    order: tuple[str, ...] = ()
    period: float = 1.0
    start: float = 0.0  # values are shown from here to one period later, as months are from 1
    has_steps: bool = False  # it takes few enough whole values to describe each, without binning

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Unless it is asked for, accept only the hour of the day, by its name and its values."""
        if asked is None:
            found = Number.guess(cells, None) if NAMED_HOUR.search(cells.name_words) else None
            hours = cells.tally[0] if found and not found.problem else np.empty(0)
            if not (found and len(hours) and 0 <= hours[0] <= 2 and 21 <= hours[-1] <= 24):
                return None
            return replace(found, kind=cls.kind, period=24, reason="It holds hours of the day.")
        order = asked.get("order") or _usual_order(cells)
        skipped = cells.spellings(cells.unanswered & ~cells.among(order)) if cells.is_words else ()
        period = len(order) or _usual_period(cells.tally[0])
        return Entry(cls.kind, missing=skipped, order=order or None, period=period)

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Learn the period, and where the column's values start."""
        order, period = tuple(map(spelling, entry.order or ())), float(entry.period or 1)
        if order and period != len(order):
            raise ValueError(
                f"Column {quoted(self.column)} has {len(order)} steps in its order, so its period "
                f"is {len(order)} and not {period:g}."
            )
        own = super().learn(cells, entry)
        if order:
            return replace(own, order=order, period=period, has_steps=True)
        values = own.without_codes(cells.tally[0])
        values = values[~np.isnan(values)]
        low, high = (values[0], values[-1]) if len(values) else (0, 0)
        has_steps = bool(period in range(2, MOST_STEPS + 1) and (values % 1 == 0).all())
        is_shifted = high - low <= period and (low < 0 or high > period - has_steps)
        start = float(np.floor(low)) if is_shifted else 0.0
        return replace(own, period=period, start=start, has_steps=has_steps)

    @property
    def is_sound(self) -> bool:
        is_counted = self.period in ([len(self.order)] if self.order else range(MOST_STEPS + 1))
        return self.period > 0 and (is_counted if self.has_steps else not self.order)

    def parse(self, cells: Cells) -> Array:
        places = _places(self.order)
        return cells.look_up(places) if places else super().parse(cells)

    def sql(self, cell: SqlCell) -> str:
        return cell.level([*self.order, *_places(self.order)]) if self.order else super().sql(cell)

    @property
    def features(self) -> list[Any]:
        return [f"{self.column} (cos)", f"{self.column} (sin)"]

    def expand(self, values: Array) -> Array:
        """Return the cosine and the sine. Infinity, which marks an unreadable value, is kept."""
        angles = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0) * self._radians
        points = np.c_[np.cos(angles), np.sin(angles)]
        return np.where(np.isfinite(values)[:, None], points, values[:, None])

    def sql_features(self, value: str) -> list[str]:
        return [f"{each}({value} * {self._radians:.17e})" for each in ("COS", "SIN")]

    @property
    def _radians(self) -> float:
        return 2 * np.pi / self.period

    def fill(self, known: Array) -> Array:
        """Return the mean point, since a circle has no median."""
        return Reader.fill(self, known)

    def scales(self, known: Array, method: str) -> list[ColumnScale]:
        """One spread keeps the circle round, and makes the two variances sum to 1."""
        points = self.expand(in_order(known))
        spread = float(np.sqrt(points.var(axis=0).sum()))
        return [ColumnScale(c, spread if spread > 1e-9 else 1.0) for c in points.mean(0).tolist()]

    def restore(self, features: Array) -> Any:
        """Return the circular mean or, of words, the step nearest to it."""
        means = np.arctan2(features[:, 1], features[:, 0]) / self._radians
        if self.order:
            return [self.names.get(at) for at in self.split(means)[0]]
        return self._within(means.round(12))  # or a hair before midnight would be 24

    def _within(self, values: Array) -> Array:
        return self.start + (values - self.start) % self.period

    @property
    def _ends(self) -> Array:
        """The end of each step or arc. The first bin straddles the start, such as midnight."""
        count = int(self.period) if self.has_steps else ARCS
        ends = self.start + (np.arange(count) + 0.5) * self.period / count
        return ends if self.has_steps else ends.round(int(np.ceil(np.log10(12 / self.period))))

    @property
    def parts(self) -> Sequence[Reader]:
        """Describe it as a category of steps or arcs: the mean of hours 23 and 1 is not 12."""
        ends = self._ends
        steps = [self.write(self.start + at) for at in range(len(ends))]
        arcs = [f"{self.write(ends[at - 1])} to {self.write(end)}" for at, end in enumerate(ends)]
        return [Category(self.column, levels=tuple(steps if self.has_steps else arcs))]

    def split(self, values: Array) -> Sequence[Array]:
        """Return each value's step or arc. An arc holds its beginning, and not its end."""
        is_known, ends = np.isfinite(values), self._ends
        places = np.searchsorted(ends, self._within(np.where(is_known, values, 0)), "right")
        return [np.where(is_known, places % len(ends), values)]

    @property
    def names(self) -> Mapping[float, str]:
        return dict(enumerate(self.order))

    @property
    def summary(self) -> str:
        return f"a cycle of {self.period:g}"


def _places(order: tuple[str, ...]) -> dict[str, int]:
    """Give each folded word its place, and in a usual order also its other spellings."""
    spell = _spellings if order in USUAL_ORDERS else lambda word: [word]
    return {fold(way): at for at, word in enumerate(order) for way in spell(word)}


def _spellings(word: str) -> list[str]:
    if not word.isupper():  # as Tue, Tues and Sept.
        return [word, *(word[:end] + dot for end in (3, 4, 5) for dot in ("", "."))]
    first, *rest = (WINDS[letter] for letter in word)
    joined = product(*([joint + wind for joint in ("", " ", "-")] for wind in rest))
    return [word, *(first + "".join(each) for each in joined)]


def _usual_order(cells: Cells) -> tuple[str, ...]:
    """Pick the known order (days, months, compass) that fits most rows, or () for numbers."""
    if not cells.is_words:
        return ()
    read = {order: cells.counts[cells.among(_places(order))].sum() for order in USUAL_ORDERS}
    read = {(): cells.tally[1].sum(), **read}
    return max(read, key=read.__getitem__)


def _usual_period(values: Array) -> float:
    """Pick a usual period that the values cover over half of, or else their range plus a step."""
    if len(values) == 0:
        return 1
    fitting = [each for each in PERIODS if values[0] >= 0 and each / 2 < values[-1] <= each]
    return [*fitting, float(f"{np.ptp(values) + min(np.diff(values), default=1):.7g}")][0]
