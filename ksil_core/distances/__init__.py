"""Sums of distances from each row to each cluster: exact, pruned, incremental or sampled."""
