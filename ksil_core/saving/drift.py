"""The result of `check`: which columns, and which clusters' shares, have shifted since the fit.

Each bin of a histogram, and each run of neighbouring bins, is compared with all the other bins. It
has shifted if the population stability index says that the change is large enough to matter, and a
G-test says that it is more than chance.
"""

from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from ksil_core.arrays import Array, Matrix
from ksil_core.saving.labelling import cluster_title, row_codes, sum_by_name
from ksil_core.saving.mismatch import undo_unit
from ksil_core.saving.summaries import Histogram, KnownWords, RowLength, Summaries
from ksil_core.wording import percent, quoted

if TYPE_CHECKING:
    from ksil_core.saving.saved import SavedClustering

FALSE_ALARMS = 0.05  # the tests' level, divided among all the runs of all the lines (Bonferroni)
COLUMN_INDEX = 0.1  # the customary alarm level of the population stability index
CLUSTER_INDEX = 0.02  # less than for a column: a cluster that falls from 6% to 2% has only 0.05
LEAST_SHARE = 0.001  # stands for a share of 0, whose index would be infinite
SHOWN_LINES = 12
CLUSTERS, STEADY = "(clusters)", "No clear shift."
# For a run's lower and upper bound: where its cut is no repeat of the one before, and where it is.
AMOUNTS = (("at least {}", "above {}"), ("under {}", "at most {}"))
DATES = (("from {} on", "after {}"), ("before {}", "up to {}"))
PHRASES: dict[type, str] = {RowLength: "have a length of {}", KnownWords: "have {} known words"}

BLOCK = (
    '<div style="width:{width}em"><div style="display:flex;align-items:flex-end;height:2.5em">'
    '{bars}</div><div style="display:flex;justify-content:space-between;gap:1em;font-size:85%;'
    'font-weight:normal;opacity:0.75">{ends}</div></div>'
)
TICK = '<span style="overflow:hidden;text-overflow:ellipsis;white-space:nowrap">{}</span>'


class Bins(TypedDict):
    """One line's counts of rows, as plain data for its picture."""

    names: list[str]
    is_ordered: bool
    fitted: list[int]  # for each name, and then for the missing values
    new: list[int]


class Shift(NamedTuple):
    """The bins from ``start`` up to ``stop``, and their share of the fitted and the new rows."""

    start: int
    stop: int
    fitted: float
    new: float


class Drift(pd.DataFrame):
    """The table that `check` gives, which a notebook shows with bars. A slice is a plain table."""

    @property
    def shares(self) -> pd.DataFrame:
        """Each cluster's share of the fitted rows, ``before``, and of the new ones, ``after``."""
        bins = self.attrs["bins"][repr(CLUSTERS)]
        sizes = {"before": bins["fitted"][:-1], "after": bins["new"][:-1]}
        table = pd.DataFrame(sizes, pd.Index(self.attrs["clusters"], name="cluster"))
        return table / table.sum()

    def _repr_html_(self) -> str:
        shown, lines = shifted_first(self, SHOWN_LINES), []
        for name, shifted, text in zip(shown.index, shown.shifted, shown.text, strict=True):
            bars = _bars(self.attrs["bins"][repr(name)], "#d55e00" if shifted else "#0072b2")
            look = f'style="text-align:left;font-weight:{"bold" if shifted else "normal"}"'
            cells = (escape(str(name)), bars, escape(text))
            lines.append(f"<tr>{''.join(f'<td {look}>{cell}</td>' for cell in cells)}</tr>")
        caption = f"{self.shifted.sum():,} of {len(self):,} lines have shifted."
        caption += f" {len(self) - len(shown):,} are not shown." * (len(shown) < len(self))
        caption += " Grey bars are the fitted rows, and coloured bars the new ones."
        plain = "tex2jax_ignore mathjax_ignore"  # or two dollar signs would make a formula
        return f'<table class="{plain}"><caption>{caption}</caption>{"".join(lines)}</table>'


def bin_shares(bins: Bins) -> Array:
    """Return the fitted and the new rows' shares of each bin, as two rows."""
    counts = np.array([bins["fitted"], bins["new"]])
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _bars(bins: Bins, color: str) -> str:
    """Draw each bin's fitted and new share side by side, with the missing values set apart."""
    shares, names = bin_shares(bins), [*map(escape, bins["names"]), "missing"]

    def block(places: range, width: int) -> str:
        bars = "".join(
            f'<div title="{names[at]}: {percent(share)}" style="flex:1;margin-right:{margin}px;'
            f'height:{share / (shares.max() or 1):.0%};background-color:{fill}"></div>'
            for at in places
            for share, fill, margin in zip(shares[:, at], ("#aaa", color), (0, 3), strict=True)
        )
        ends = "".join(TICK.format(names[at]) for at in sorted({*places[:1], *places[-1:]}))
        return BLOCK.format(width=width, bars=bars, ends=ends)

    last = len(names) - 1
    missing = block(range(last, last + 1), 4) if shares[:, last].any() else ""
    return f'<div style="display:flex;gap:1em">{block(range(last), 18)}{missing}</div>'


def shifted_first(drift: pd.DataFrame, most: int) -> pd.DataFrame:
    """Choose the lines to show: the shifted columns first, and the clusters always and last."""
    is_last = np.array([name == CLUSTERS for name in drift.index])
    columns = drift[~is_last].sort_values("shifted", ascending=False, kind="stable")
    return pd.concat([columns[: most - is_last.sum()], drift[is_last]])


def drift_of(saved: "SavedClustering", summaries: Summaries, values: Matrix) -> Drift:
    """Compare new rows with the fitted ones. ``attrs`` has the counts, so a slice can be drawn."""
    n_lines = len(summaries.histograms) + 1
    lines = [_column_line(*each, n_lines) for each in summaries.paired_with(values)]
    sizes = np.bincount(row_codes(saved, values) + 1, minlength=len(summaries.sizes) + 1)[1:]
    fitted, new = (sum_by_name(saved, each)[0] for each in (summaries.sizes, sizes))
    text = _clusters_text(fitted, new, n_lines)
    text += " These are unweighted." * ("sample_weight" in saved.settings)
    clusters = list(map(str, fitted.index))
    lines.append((text, Bins(names=clusters, is_ordered=False, fitted=[*fitted, 0], new=[*new, 0])))
    names = [*(histogram.title for histogram in summaries.histograms), CLUSTERS]
    index = pd.Index(names, dtype=object, name="column", tupleize_cols=False)
    texts, bins = zip(*lines, strict=True)
    drift = Drift({"shifted": [not e.startswith(STEADY) for e in texts], "text": texts}, index)
    drift.attrs["bins"] = dict(zip(map(repr, names), bins, strict=True))
    drift.attrs["clusters"] = fitted.index.tolist()
    return drift


def _column_line(histogram: Histogram, values: Array, n_lines: int) -> tuple[str, Bins]:
    reader, (fitted, new) = histogram.reader, histogram.counts_with(values)
    n_ordered = len(fitted) - 1 if reader.is_ordered else 0
    used = np.flatnonzero((fitted + new)[:-1]).tolist()

    def described(start: int, stop: int, quote: Callable[[Any], str]) -> str:
        """Describe a run of bins, and leave out a bound that no row lies beyond."""
        is_value = 0 < start < stop < n_ordered and len({*histogram.cuts[start - 1 : stop]}) == 1
        if start < n_ordered and len(used) > 1 and not is_value:
            start, stop = start * (start > used[0]), n_ordered if stop > used[-1] else stop
        return _values_in(histogram, start, stop, quote)

    text = STEADY
    if shift := find_shift(fitted, new, n_ordered, n_lines):
        phrase = PHRASES.get(type(reader), "are {}")
        what = phrase.format(described(shift.start, shift.stop, quoted))
        if shift.stop == len(fitted):
            what = "are missing" + " or unreadable" * bool(np.isinf(values).any())
        text = _sentence(shift, what) + undo_unit(histogram, values)[2]
    names = [described(at, at + 1, str) for at in used]
    before, after = (each[[*used, -1]].tolist() for each in (fitted, new))
    return text, Bins(names=names, is_ordered=n_ordered > 0, fitted=before, new=after)


def _clusters_text(fitted: pd.Series, new: pd.Series, n_lines: int) -> str:
    """Give every cluster's share before and after, beginning with one that has shifted."""
    if not new.any():
        return "No row can be placed."
    titles = list(map(cluster_title, fitted.index))
    before, after = (map(percent, each / max(each.sum(), 1)) for each in (fitted, new))
    shares = list(map("{} ({} → {})".format, titles, before, after))
    text = f"{STEADY} Shares"
    if shift := find_shift(fitted.to_numpy(), new.to_numpy(), 0, n_lines, CLUSTER_INDEX):
        text = _sentence(shift, f"are in {titles[shift.start]}") + " Others"
        del shares[shift.start]
    return f"{text}: {', '.join(shares)}."


def _sentence(shift: Shift, what: str) -> str:
    return f"{percent(shift.new).capitalize()} {what}, against {percent(shift.fitted)} in the fit."


def _values_in(histogram: Histogram, start: int, stop: int, quote: Callable[[Any], str]) -> str:
    """Say which values the bins from ``start`` up to ``stop`` hold."""
    cuts, reader = histogram.cuts, histogram.reader
    bounds = [(side, at) for side, at in enumerate((start - 1, stop - 1)) if 0 <= at < len(cuts)]
    if len(bounds) == 2 and cuts[start - 1] == cuts[stop - 1]:
        return histogram.write(cuts[start - 1], quote)
    if not reader.is_ordered:
        return "new levels"
    phrases, ends = DATES if reader.is_time else AMOUNTS, []
    for side, at in bounds:
        is_repeat = at > 0 and cuts[at] == cuts[at - 1]
        ends.append(phrases[side][is_repeat].format(histogram.write(cuts[at], quote)))
    return " and ".join(ends) or "not missing"


def find_shift(
    fitted: Array, new: Array, n_ordered: int, n_lines: int, least: float = COLUMN_INDEX
) -> Shift | None:
    """Find the most significant shift in any one bin, or in any run of the first ``n_ordered``."""
    if not (fitted.sum() and new.sum()):
        return None
    used = np.flatnonzero(fitted + new)
    ordered, alone = used[used < n_ordered], used[used >= n_ordered]
    firsts, lasts = np.triu_indices(len(ordered))
    is_part = lasts - firsts < len(ordered) - 1  # the whole run only mirrors the missing values
    firsts, lasts = firsts[is_part], lasts[is_part]
    starts, stops = np.append(ordered[firsts], alone), np.append(ordered[lasts], alone) + 1
    before, after = (np.append(0, np.cumsum(each)) for each in (fitted, new))
    before, after = before[stops] - before[starts], after[stops] - after[starts]
    statistic = _g_statistic(before, after, fitted.sum(), new.sum())
    shares = before / fitted.sum(), after / new.sum()
    is_significant = chdtrc(1, statistic) < FALSE_ALARMS / n_lines / max(len(starts), 1)
    if not (is_shifted := is_significant & (_stability_index(*shares) > least)).any():
        return None
    # A run and its complement test alike, so prefer to report the one that has grown.
    at = np.argmax(is_shifted * statistic * np.where(shares[1] > shares[0], 1.5, 1))
    return Shift(int(starts[at]), int(stops[at]), float(shares[0][at]), float(shares[1][at]))


def _g_statistic(before: Array, after: Array, n_before: int, n_after: int) -> Array:
    """Test each 2 × 2 table, with Yates' correction, since bins may hold few rows."""
    share = (before + after) / (n_before + n_after)
    excess = after - share * n_after
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    expected = np.array([share, 1 - share])[:, None] * np.array([n_after, n_before])[:, None]
    seen = expected + np.array([[1, -1], [-1, 1]])[..., None] * excess
    return np.maximum(2 * (xlogy(seen, seen) - xlogy(seen, expected)).sum(axis=(0, 1)), 0)


def _stability_index(before: Array, after: Array) -> Array:
    before, after = (np.clip(each, LEAST_SHARE, 1 - LEAST_SHARE) for each in (before, after))
    return (after - before) * np.log(after / before * (1 - before) / (1 - after))
