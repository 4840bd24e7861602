"""Timing and tables for the benchmarks."""

import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import joblib
import numpy as np
import sklearn
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

SETTLE_SECONDS = 0.3  # BLAS and OpenMP threads spin for a while after a call, and take a core


def blobs(n_rows: int, n_features: int, k: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Return standardised blobs and their labels."""
    X, labels = make_blobs(n_rows, n_features=n_features, centers=k, random_state=0)
    return scale(X), labels


def overlapping(
    n_rows: int, n_features: int, k: int = 6, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return one standardised cloud with four hidden factors, and k-means' cuts through it."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, n_features))
    X = scale(factors + rng.normal(size=(n_rows, n_features)))
    return X, KMeans(k, random_state=0).fit(X[:20_000]).predict(X)


KINDS: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
    "blobs": blobs,
    "overlapping": overlapping,
}


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the best time of some repeats, and the result."""
    times = []
    for _ in range(repeats):
        time.sleep(SETTLE_SECONDS)
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def peak_megabytes(setup: str, work: str) -> tuple[float, float]:
    """Return a fresh process's peak memory after ``setup``, and after ``work`` too."""
    peak = "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    imports = "import resource; from ksil_core import *; from benchmarks.measure import *"
    code = "\n".join([imports, setup, peak, work, peak])
    # Through a shell, since a direct child starts with this process's peak as its own.
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, code]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    before, after = (int(line) / unit for line in printed.split())
    return before, after


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def machine() -> str:
    """Describe where the figures come from."""
    versions = f"NumPy {np.__version__}, scikit-learn {sklearn.__version__}"
    return f"{joblib.cpu_count()} cores, Python {platform.python_version()}, {versions}"
