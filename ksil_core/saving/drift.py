"""Say in words which columns and which clusters' shares have shifted since the fit."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.saving.measures import KnownWords, Length, cluster_title, title, written
from ksil_core.saving.misfit import other_unit, remedy
from ksil_core.saving.shifts import Shift, shift_of
from ksil_core.saving.summaries import Histogram
from ksil_core.wording import percent, quoted

CLUSTERS = "(clusters)"
STEADY = "No clear shift."
CLUSTER_INDEX = 0.02  # less than for a column: a cluster that falls from 6% to 2% has only 0.05
# For the lower and the upper end of a run: with the cut itself, and without it.
AMOUNTS = (("at least {}", "above {}"), ("at most {}", "under {}"))
DATES = (("from {} on", "after {}"), ("up to {}", "before {}"))
PHRASES: dict[type, str] = {Length: "have a length of {}", KnownWords: "have {} known words"}


class Bins(TypedDict):
    """One line's counts of rows, as plain data for its picture."""

    names: list[str]
    is_ordered: bool
    fitted: list[int]  # for each name, and then for the gaps
    new: list[int]


Line = tuple[Any, str, Bins]


class Drift(pd.DataFrame):
    """A check's table, which a notebook shows as a picture. A part of it is a plain table."""

    @property
    def shares(self) -> pd.DataFrame:
        """Each cluster's share of the fitted rows, ``before``, and of the new ones, ``after``."""
        bins = self.attrs["bins"][repr(CLUSTERS)]
        sizes = {"before": bins["fitted"][:-1], "after": bins["new"][:-1]}
        table = pd.DataFrame(sizes, pd.Index(self.attrs["clusters"], name="cluster"))
        return table / table.sum()

    def _repr_html_(self) -> None:
        return None  # a notebook would prefer it to the picture

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        from ksil_viz.plots.drift import drift_png  # only now, so that the core needs no plotting

        return drift_png(self)


def drift_of(lines: Sequence[Line], clusters: list[Any]) -> Drift:
    """Make the table. Its ``attrs`` hold the counts, so that a part of it can be drawn too."""
    names, texts, bins = zip(*lines, strict=True)
    index = pd.Index(names, dtype=object, name="column", tupleize_cols=False)
    drift = Drift(
        {"shifted": [not text.startswith(STEADY) for text in texts], "text": texts}, index
    )
    drift.attrs["bins"] = dict(zip(map(repr, names), bins, strict=True))
    drift.attrs["clusters"] = clusters
    return drift


def column_line(histogram: Histogram, values: Array, n_lines: int) -> Line:
    """Hold one measure of the new rows against the fitted ones."""
    reader, fitted, new = histogram.reader, np.array(histogram.counts), histogram.count(values)
    n_ordered = len(fitted) - 1 if reader.is_ordered else 0
    used = np.flatnonzero((fitted + new)[:-1]).tolist()

    def run(start: int, stop: int, quote: Callable[[Any], str]) -> str:
        """Leave out a bound that no row lies beyond."""
        is_value = 0 < start < stop < n_ordered and len({*histogram.cuts[start - 1 : stop]}) == 1
        if start < n_ordered and len(used) > 1 and not is_value:
            start, stop = start * (start > used[0]), n_ordered if stop > used[-1] else stop
        return _run(histogram, start, stop, quote)

    text = STEADY
    if shift := shift_of(fitted, new, n_ordered, n_lines):
        what = run(shift.start, shift.stop, quoted)
        is_gaps = shift.stop == len(fitted)
        what += " or unreadable" * bool(is_gaps and np.isinf(values).any())
        phrase = "are {}" if is_gaps else PHRASES.get(type(reader), "are {}")
        text = _sentence(shift, phrase.format(what)) + remedy(other_unit(histogram, values)[0])
    names = [run(at, at + 1, str) for at in used]
    return title(reader), text, _bins(names, n_ordered > 0, fitted[[*used, -1]], new[[*used, -1]])


def clusters_line(fitted: pd.Series, new: pd.Series, n_lines: int) -> Line:
    """Hold the clusters' sizes against the fitted ones. Both are by name, in one order."""
    names = list(map(str, fitted.index))
    bins = _bins(names, False, np.append(fitted, 0), np.append(new, 0))
    if not new.any():
        return CLUSTERS, "No row can be placed.", bins
    titles = list(map(cluster_title, names))
    before, after = (map(percent, each / max(each.sum(), 1)) for each in (fitted, new))
    shares = list(map("{} ({} → {})".format, titles, before, after))
    text = f"{STEADY} Shares"
    if shift := shift_of(fitted.to_numpy(), new.to_numpy(), 0, n_lines, CLUSTER_INDEX):
        text = _sentence(shift, f"are in {titles[shift.start]}") + " Others"
        del shares[shift.start]
    return CLUSTERS, f"{text}: {', '.join(shares)}.", bins


def _sentence(shift: Shift, what: str) -> str:
    new = percent(shift.new)
    return f"{new[0].upper()}{new[1:]} {what}, against {percent(shift.fitted)} in the fit."


def _run(histogram: Histogram, start: int, stop: int, quote: Callable[[Any], str]) -> str:
    """Say which values the bins from ``start`` up to ``stop`` hold."""
    reader, cuts, is_repeat = histogram.reader, histogram.cuts, histogram.is_repeat.tolist()
    if start > len(cuts):
        return "empty"
    has_lower, has_upper = start > 0, stop <= len(cuts)
    if has_lower and has_upper and cuts[start - 1] == cuts[stop - 1]:
        return written(reader, cuts[start - 1], quote)
    if not reader.is_ordered:
        return "new levels"
    (lower, upper), ends = DATES if reader.is_time else AMOUNTS, []
    if has_lower:
        ends.append(lower[is_repeat[start - 1]].format(written(reader, cuts[start - 1], quote)))
    if has_upper:
        ends.append(upper[not is_repeat[stop - 1]].format(written(reader, cuts[stop - 1], quote)))
    return " and ".join(ends) or "filled in"


def _bins(names: list[str], is_ordered: bool, fitted: Array, new: Array) -> Bins:
    return Bins(names=names, is_ordered=is_ordered, fitted=fitted.tolist(), new=new.tolist())
