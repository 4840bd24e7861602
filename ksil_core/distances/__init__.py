"""The kernels: sums of distances by cluster, exact, pruned, incremental or sampled."""
