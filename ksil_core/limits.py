"""Sizes at which behaviour changes or input is refused."""

# approximation="auto" is exact up to this `exact_work`. EXACT_WORK is 50,000 rows of 16 columns,
# about two seconds on two cores. A fit scores several partitions, so it has the lower limit:
# otherwise it would take longer than a sampled fit to more rows.
EXACT_WORK, FIT_WORK = 3_750_000_000, 60_000_000
PRECISE_ROWS = 50_000  # above this, a K-Sil run stores its silhouettes in float16
MAX_CLUSTERS = 20_000
MAX_K_VALUES = 1_000  # in one sweep
MAX_ROWS_TIMES_CLUSTERS = 250_000_000  # the table of distance sums is then 2 GB
MAX_PREPARED_VALUES = 1_000_000_000  # rows × levels of categories; the matrix is then 8 GB
MAX_MAGNITUDE = 1e140  # sums of squares must stay finite


def exact_work(n_rows: int, n_features: float) -> float:
    """Estimate the cost of exact silhouettes: the pairs of rows, times the cost of a distance."""
    return n_rows**2 * (1 + n_features / 32)


def check_size(n_rows: int, n_clusters: int) -> None:
    """Refuse a problem whose table of distance sums is past the limits."""
    if n_clusters > MAX_CLUSTERS:
        raise ValueError(f"{n_clusters:,} clusters are past the limit of {MAX_CLUSTERS:,}.")
    if n_rows * n_clusters > MAX_ROWS_TIMES_CLUSTERS:
        raise ValueError(
            f"{n_rows:,} rows × {n_clusters:,} clusters is past the limit of "
            f"{MAX_ROWS_TIMES_CLUSTERS:,}. Use fewer clusters or a sample of the rows."
        )
