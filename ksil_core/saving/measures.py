"""What is watched in new rows: a number a row for each column, or for a wide matrix as a whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.data.columns.reader import Reader
from ksil_core.data.preparation import Preparation
from ksil_core.wording import quoted

MOST_COLUMNS = 1_000  # more are words or genes, which nobody reads one by one
LENGTH_STEPS = 4_096
ALL_COLUMNS = "(all columns)"


@dataclass(frozen=True)
class Length(Reader):
    """Stands for the reader of a row's length, which changes with the units of a whole matrix."""


@dataclass(frozen=True)
class KnownWords(Length):
    """The length of a text's row is the share of its words that the fit knows."""

    def write(self, value: float) -> str:
        """Write a share."""
        return f"{value:.0%}"


def watched(preparation: Preparation, values: Matrix) -> tuple[Reader, ...]:
    """Choose the readers whose parts are watched in the values that were read."""
    is_wide = values.shape[1] > MOST_COLUMNS and not preparation.named
    is_whole = is_wide or preparation.is_space or sparse.issparse(values)
    return (length_of(preparation),) if is_whole else preparation.readers


def length_of(preparation: Preparation) -> Length:
    """Name the one measure of a matrix as a whole."""
    kind = KnownWords if preparation.is_text else Length
    return kind(preparation.columns[0] if len(preparation.columns) == 1 else ALL_COLUMNS)


def measures(readers: Sequence[Reader], values: Matrix) -> list[tuple[Reader, Array]]:
    """Pair each part of the `watched` with its numbers."""
    if isinstance(readers[0], Length):
        with np.errstate(over="ignore"):
            digits, power = np.frexp(row_norms(values).astype(np.float64))
        # Rounded, or rows that were brought to length 1 would differ by their last digits.
        return [(readers[0], np.ldexp(np.round(digits * LENGTH_STEPS) / LENGTH_STEPS, power))]
    columns = zip(readers, dense(values).T, strict=True)
    return [pair for each, own in columns for pair in zip(each.parts, each.split(own), strict=True)]


def written(reader: Reader, value: float, quote: Callable[[Any], str] = quoted) -> str:
    """Write a measure as the user would know it."""
    return quote(reader.write(value)) if value in reader.names else reader.write(value)


def title(reader: Reader) -> Any:
    """Name a measure: its column or, for one of several, that with its answer."""
    return reader.line.name if reader.verb else reader.column


def cluster_title(name: Any) -> str:
    """Name a cluster within a sentence."""
    return f"cluster {name}" if str(name).isdigit() else quoted(name)
