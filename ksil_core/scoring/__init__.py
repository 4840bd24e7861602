"""Distance sums, the silhouettes that follow from them, and the report."""
