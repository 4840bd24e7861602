"""Choose among the columns that measure something, when nobody has named the features."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import Cells, count_up_to_three, is_rating
from ksil_core.data.columns.kinds import read_as
from ksil_core.data.columns.numbers import TRUTHS
from ksil_core.data.columns.reader import Reader
from ksil_core.data.gaps import MOST_GAPS
from ksil_core.data.inference.relevance import irrelevant
from ksil_core.data.plan import Plan


def left_out(
    table: Mapping[Any, Cells], plan: Plan, scale: str, grouped: Collection[Any]
) -> dict[Any, str]:
    """Give the cause for each of a plan's columns that is better not clustered on."""
    readers, values = {}, {}
    for name, entry in plan.items():
        readers[name], values[name], _ = read_as(table[name], entry)
    thin = [name for name, own in values.items() if np.isnan(own).mean() > MOST_GAPS]
    causes = dict.fromkeys(thin if len(thin) < len(plan) else [], "mostly empty")
    names = [name for name in plan if name not in causes]
    worded = [name for name in names if _is_worded(table[name], readers[name])]
    if scale == "none" and 2 * len(worded) <= len(names):
        return causes | dict.fromkeys(worded, "unscaled")
    unrelated = irrelevant([readers[name] for name in names], [values[name] for name in names])
    found = {name: "unrelated" for name in unrelated if name not in grouped}
    rest = {name: values[name] for name in names if name not in found}
    found |= dict.fromkeys(_few_labels(readers, rest), "few")
    # Any other scaling takes the numbers that scikit-learn would be given.
    return causes | {
        name: why for name, why in found.items() if scale == "balanced" or name in worded
    }


def _few_labels(readers: Mapping[Any, Reader], values: Mapping[Any, Array]) -> list[Any]:
    """A few categories or flags among measurements serve better as traits. Many are the table."""
    labels = [
        n for n, own in values.items() if readers[n].is_nominal or count_up_to_three(own) == 2
    ]
    answers = [n for n, own in values.items() if not readers[n].takes_floats or is_rating(own)]
    return labels if 2 * len({*labels, *answers}) < len(values) else []


def _is_worded(cells: Cells, reader: Reader) -> bool:
    if not cells.is_words or cells.is_categorical:
        return cells.is_categorical
    is_plain = reader.takes_floats and (not reader.names or cells.among([*TRUTHS, 0, 1]).any())
    return not is_plain
