"""Make the reader of a column of words that repeat: a flag, a scale or a category."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.columns import codes
from ksil_core.data.columns.as_numbers import of_numbers
from ksil_core.data.columns.cells import Cells, fold, spelling
from ksil_core.data.columns.column import MOSTLY, Column
from ksil_core.data.columns.levels import Category, Ordinal, is_no_level
from ksil_core.data.columns.numbers import ANSWERS, Flag
from ksil_core.data.columns.scales import ranks_of
from ksil_core.data.labels import natural

STRAY = 0.01  # of the answers to a scale may be typing slips, and it is still that scale
OPT_OUT, FULL_SCALE = 0.25, 4  # and this many one other answer, such as "Not my area"
OUTCOMES = ("refused", "skipped", "missing")  # which a loan or a payment can really be
MOST_LEVELS, RARE, ENOUGH_ROWS = 30, 0.01, 30


def as_answers(column: pd.Series, cells: Cells) -> Column | None:
    """Read yes and no, or the steps of a scale. Return None for any other words."""
    name, is_categorical = column.name, isinstance(column.dtype, pd.CategoricalDtype)
    is_short = 0 < len(cells.words) <= 2 * MOST_LEVELS
    if is_short and (found := _as_flag(name, cells)):
        return replace(found, is_worded=True) if is_categorical else found
    scale = _as_scale(name, cells) if is_short else None
    if not (is_categorical and column.cat.ordered) or all(map(is_no_level, cells.words)):
        return scale
    # An order that is only the alphabet's is the one that pandas gives when it is told none.
    own = column.cat.categories
    return scale if scale and own.is_monotonic_increasing else _in_own_order(name, own, cells)


def as_category(name: Any, cells: Cells) -> Column:
    """Read any words as levels: the commonest few, and a pool of the rest."""
    is_gap = level_gaps(cells)
    levels = cells.levels(~is_gap)
    n_rows = sum(level.rows for level in levels)
    common = [
        level for level in levels[:MOST_LEVELS] if level.rows >= min(RARE * n_rows, ENOUGH_ROWS)
    ]
    kept = common if len(levels) - len(common) > 1 else levels
    words = tuple(sorted((level.word for level in kept), key=natural))
    reader = Category(name, cells.spellings(is_gap), levels=words, pooled=kept is not levels)
    repeats = 2 * len(levels) <= n_rows <= 2 * sum(level.rows for level in kept)
    role = "category" if repeats else "text"
    if len(levels) < 2:
        role = "ticks" if n_rows < MOSTLY * len(cells.codes) else "constant"
    respelled = any(level.spellings > 1 for level in levels)
    return Column(role, reader, reader.read_cells(cells)[0], True, respelled=respelled)


def level_gaps(cells: Cells) -> Array:
    """Mark the words that are no level: refusals and, unless the levels are numbers too, codes."""
    is_gap = np.array([is_no_level(word) for word in cells.words], dtype=bool)
    is_gap &= ~(
        cells.folded.isin(OUTCOMES).to_numpy() & (cells.counts > OPT_OUT * len(cells.codes))
    )
    is_code = cells.matching(codes.WRITTEN) & np.array(
        [len(word) > 1 for word in cells.words], bool
    )
    levels = cells.words[~is_gap & ~is_code]
    are_words = len(levels) > 0 and not any(word[0].isdigit() for word in levels)
    return is_gap | (is_code & are_words)


def _as_flag(name: Any, cells: Cells) -> Column | None:
    answers = cells.folded.map(ANSWERS).to_numpy(float)
    is_worded = any(not word.isdigit() for word in cells.words[~np.isnan(answers)])
    if not {0, 1} <= set(answers) or not _covers(cells, ~np.isnan(answers), is_worded):
        return None
    reader = Flag(name, cells.spellings(np.isnan(answers)))
    found = of_numbers(reader, cells.by_row(answers, np.nan), "as 0 and 1")
    return replace(found, is_worded=not cells.folded.isin(["0", "1", "true", "false"]).any())


def _as_scale(name: Any, cells: Cells) -> Column | None:
    levels = cells.levels(~_unanswered(cells, with_codes=False))
    ranks = ranks_of([level.word for level in levels])
    on_scale = cells.folded.isin([fold(word) for word in ranks]).to_numpy()
    others = [level.rows for level in levels if level.word not in ranks]
    is_full = len(levels) - len(others) >= FULL_SCALE
    opts_out = is_full and len(others) == 1 and others[0] <= OPT_OUT * cells.counts.sum()
    if not ranks or not (opts_out or _covers(cells, on_scale, True)):
        return None
    return _ordinal(name, ranks, cells, on_scale)


def _in_own_order(name: Any, categories: pd.Index, cells: Cells) -> Column:
    steps = [w for w in dict.fromkeys(map(spelling, categories.tolist())) if not is_no_level(w)]
    ranks = {word: float(at) for at, word in enumerate(steps, 1)}
    return _ordinal(name, ranks, cells, cells.words.isin(steps).to_numpy())


def _ordinal(name: Any, ranks: dict[str, float], cells: Cells, on_scale: Array) -> Column:
    gaps = cells.spellings(~on_scale)
    reader = Ordinal(name, gaps, levels=tuple(ranks), ranks=tuple(ranks.values()))
    values = reader.read_cells(cells)[0]
    return Column(
        "ordinal" if np.nanmin(values) < np.nanmax(values) else "constant", reader, values, True
    )


def _covers(cells: Cells, known: Array, lenient: bool) -> bool:
    """Tell whether the other words are all refusals or, if ``lenient``, codes and a few slips."""
    strays = ~known & ~_unanswered(cells, with_codes=lenient)
    return bool(cells.counts[strays].sum() <= lenient * STRAY * cells.counts[known].sum())


def _unanswered(cells: Cells, with_codes: bool) -> Array:
    return np.array([is_no_level(word) or fold(word) == "na" for word in cells.words]) | (
        cells.matching(codes.WRITTEN) & with_codes
    )
