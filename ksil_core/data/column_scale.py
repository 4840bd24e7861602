"""The scaling of one column, there and back."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ksil_core.arrays import Array


@dataclass(frozen=True)
class ColumnScale:
    """``scaled = (curve(original, kept within low and high) - center) / spread``."""

    center: float = 0.0
    spread: float = 1.0
    curve: Literal["line", "log", "signed log", "asinh"] = "line"
    knee: float = 1.0  # asinh is a line below about this value, and a logarithm above it
    low: float = -math.inf
    high: float = math.inf
    unknown: float | None = None  # where format 1 put values beyond the limits, if they were codes
    is_flag: bool = False  # it has two values, and was not standardised

    def times(self, weight: float) -> Self:
        """Return the scaling whose values are so many times as large."""
        return self if weight == 1 else replace(self, spread=self.spread / float(weight))

    def bend(self, values: Array) -> Array:
        """Apply the curve alone."""
        if self.curve == "asinh":
            return np.arcsinh(values / self.knee)
        if self.curve == "signed log":
            return np.sign(values) * np.log1p(np.abs(values))
        return np.log(values) if self.curve == "log" else values

    def unbend(self, bent: Array) -> Array:
        """Undo the curve alone."""
        if self.curve == "asinh":
            return np.sinh(bent) * self.knee
        if self.curve == "signed log":
            return np.sign(bent) * np.expm1(np.abs(bent))
        return np.exp(bent) if self.curve == "log" else bent

    def apply(self, values: Array) -> Array:
        """Scale values."""
        within = np.clip(values.astype(np.float64, copy=False), self.low, self.high)
        if self.unknown is not None:
            within[(values < self.low) | (values > self.high)] = self.unknown
        return (self.bend(within) - self.center) / self.spread

    def undo(self, scaled: Array) -> Array:
        """Return scaled values in the original units. One that was pulled in stays so."""
        return self.unbend(scaled * self.spread + self.center)
