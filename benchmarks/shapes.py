"""Tables of many shapes, each with the few lines that would turn it into a matrix by hand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder, StandardScaler

from tests import oracles

KEYS = ("CustomerKey", "postcode", "signup_year", "channel", "respondent_id", "weight")


def scaler() -> Any:
    """Fill and standardise the numbers, and make indicators of the words."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    usable = rf"^(?!(?:{'|'.join(KEYS)})$)"
    return make_column_transformer(
        (numbers, make_column_selector(usable, dtype_include=["number", "bool"])),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(usable, dtype_exclude=["number", "bool"]),
        ),
    )


@dataclass(frozen=True)
class Shape:
    """``make`` takes a seed. ``options`` are the widgets' own."""

    make: Callable[[int], Any]
    k: int
    by_hand: Callable[[], Any] = scaler
    options: dict[str, Any] = field(default_factory=dict)


def groups(n_rows: int, n_columns: int, k: int, spread: float, seed: int) -> np.ndarray:
    """Return rows around ``k`` centres, in float32."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns), np.float32)
    return X + (spread * rng.standard_normal((k, n_columns), np.float32))[np.arange(n_rows) % k]


def wide_survey(seed: int) -> pd.DataFrame:
    """Return 2,000 answers to 100 worded questions, with missing values."""
    steps = np.rint(3 + groups(2_000, 100, 4, 0.7, seed)).clip(1, 5).astype(int) - 1
    answers = pd.DataFrame(np.take(oracles.AGREEMENT, steps)).add_prefix("q")
    return answers.mask(np.random.default_rng(seed).random(steps.shape) < 0.05)


def texts(seed: int) -> pd.Series:
    """Return 20,000 texts on eight topics, with words as unevenly common as real ones."""
    rng = np.random.default_rng(seed)
    words = rng.zipf(1.3, (20_000, 40)) % 8_000
    words[:, :10] = (words[:, :10] + 1_000 * (np.arange(20_000) % 8)[:, None] + 500) % 8_000
    return pd.Series([" ".join(f"w{word}" for word in each) for each in words], name="text")


def _customers(n_rows: int) -> Shape:
    return Shape(lambda seed: oracles.customers(n_rows, seed)[0], 3)


SHAPES = {
    "300 customers": _customers(300),
    "survey, 2,000 × 100": Shape(wide_survey, 4),
    "3,000 × 8, k = 200": Shape(lambda s: groups(3_000, 8, 200, 4, s), 200, FunctionTransformer),
    "1,000 × 5,000": Shape(
        lambda s: pd.DataFrame(groups(1_000, 5_000, 4, 0.2, s)).add_prefix("g"), 4
    ),
    "20,000 texts": Shape(texts, 8, lambda: TfidfVectorizer(min_df=2)),
    "embeddings, 50,000 × 384": Shape(
        lambda seed: groups(50_000, 384, 10, 0.25, seed), 10, Normalizer, {"spherical": True}
    ),
    "50,000 customers": _customers(50_000),
    "a million customers": _customers(1_000_000),
}
