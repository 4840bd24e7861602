"""What traits must know of the columns together: near-copies, dimensions and short names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ksil_core.arrays import spread_rows
from ksil_core.data.columns.cells import has_fractions
from ksil_core.data.columns.texts import STOP_WORDS
from ksil_core.describing.sample import Sample
from ksil_core.wording import told_apart

COMPARED_ROWS, COMPARED_COLUMNS = 500, 300
ALIKE_WITHIN, IDENTICAL = 0.85, 0.999
MANY_DIMENSIONS = 16
SHORT_NAME = 26
NEGATIONS = ("no", "not", "never", "nothing", "without", "cannot", "too", "less", "few")
NUMBERED = re.compile(r"(\D*)\d+")


def near_copies(table: pd.DataFrame, sample: Sample) -> dict[Any, str]:
    """Give the columns that say the same thing one key.

    Far clusters make all columns agree, so copies are those that also agree within the clusters.
    """
    if not 1 < table.shape[1] <= COMPARED_COLUMNS:
        return {}
    few = spread_rows(len(sample.rows), COMPARED_ROWS)
    part, codes = table.iloc[sample.rows[few]], sample.codes[few]
    ranks = pd.DataFrame(np.column_stack([_in_order(part[name]) for name in part])).rank()
    within = ranks - ranks.groupby(codes).transform("mean")
    links = (_likeness(within) >= ALIKE_WITHIN) | (_likeness(ranks - ranks.mean()) >= IDENTICAL)
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups)
    return {name: f"copies {g}" for name, g in zip(table, groups, strict=True) if sizes[g] > 1}


def _in_order(column: pd.Series) -> Any:
    """Return numbers. Two spellings of one category get the same, by their order of appearance."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan)
    codes, levels = pd.factorize(column.astype(str))
    return codes if len(levels) < len(codes) / 2 else np.zeros(len(codes))


def _likeness(centered: pd.DataFrame) -> Any:
    values = centered.fillna(0).to_numpy()
    unit = values / np.maximum(np.linalg.norm(values, axis=0), 1e-6)
    return np.abs(unit.T @ unit)


def dimensions(names: Sequence[Any], first_row: Sequence[Any]) -> set[Any]:
    """Find an embedding's columns: many, that differ only by a number and hold fractions."""
    stems = {
        name: found[1]
        for name, value in zip(names, first_row, strict=True)
        if isinstance(value, float | np.floating)
        and has_fractions(np.array([value]))
        and (found := NUMBERED.fullmatch(str(name)))
    }
    sizes = Counter(stems.values())
    return {name for name, stem in stems.items() if sizes[stem] >= MANY_DIMENSIONS}


def short_names(names: Sequence[Any]) -> list[str]:
    """Cut a long name, such as a question, to the two words of it that fewest others have."""
    words = [
        [w for w in re.findall(r"[^\W_]+(?:['’]t)?", str(name)) if _has_meaning(w.lower())]
        for name in names
    ]
    uses = Counter(word for each in words for word in set(map(str.lower, each)))

    def short(own: list[str], cut: str, is_cut: bool) -> str:
        plain = (word for word in own if not _negates(word.lower()))
        kept = sorted(plain, key=lambda word: uses[word.lower()])[:2]
        brief = " ".join(dict.fromkeys(w for w in own if w in kept or _negates(w.lower())))
        return brief if is_cut and kept and len(brief) <= SHORT_NAME else cut

    cuts = told_apart(names, SHORT_NAME)
    return [short(w, cut, cut != str(n)) for w, cut, n in zip(words, cuts, names, strict=True)]


def _negates(word: str) -> bool:
    return word in NEGATIONS or word.endswith(("'t", "’t"))


def _has_meaning(word: str) -> bool:
    return _negates(word) or (word.isalpha() and len(word) > 1 and word not in STOP_WORDS)
