"""Refuse values that no distance can be taken of."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ksil_core.arrays import Matrix
from ksil_core.limits import MAX_MAGNITUDE
from ksil_core.wording import quoted


def check_finite(X: Matrix, features: Sequence[Any], allow_missing: bool = False) -> None:
    """Raise an error that names the first column with a missing, infinite or huge value."""
    values = X.data if sparse.issparse(X) else X
    if values.size == 0 or max(-float(values.min()), float(values.max())) <= MAX_MAGNITUDE:
        return
    problems = {
        "an infinite value (inf). Replace it, with NaN if it is unknown": np.isinf(values),
        f"a value beyond {MAX_MAGNITUDE:g}, too large to square. Rescale it": (
            np.abs(values, dtype=np.float64) > MAX_MAGNITUDE
        ),
        "a missing value (NaN). prepare() fills those, and leaves out rows that are mostly empty": (
            np.isnan(values) & (not allow_missing)
        ),
    }
    for problem, found in problems.items():
        if found.any():
            column = X.indices[found][0] if sparse.issparse(X) else found.any(axis=0).argmax()
            raise ValueError(f"Column {quoted(features[column])} has {problem}.")
