"""Slow, plain versions of what the product computes, and data that several tests use."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
HOSTILE = ["<img src=x onerror=alert(1)>", "</script>", "$a_{$"]


def blobs(n_rows, n_features=4, k=4, spread=2.0, seed=0):
    X, labels = make_blobs(n_rows, n_features, centers=k, cluster_std=spread, random_state=seed)
    return scale(X), labels


def silhouettes(X, labels, metric="euclidean", **options):
    return from_distances(cdist(X, X, metric, **options), labels)


def from_distances(distances, labels):
    names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    np.fill_diagonal(distances, 0)
    sums = np.column_stack([distances[:, codes == c].sum(axis=1) for c in range(len(names))])
    values = np.zeros(len(codes))
    for row, own in enumerate(codes):
        if sizes[own] > 1:
            a = sums[row, own] / (sizes[own] - 1)
            b = np.delete(sums[row] / sizes, own).min()
            values[row] = (b - a) / max(a, b) if max(a, b) else 0
    return values


def macro(values, labels):
    return np.mean([values[labels == name].mean() for name in np.unique(labels)])


def unpack(packed):
    return np.frombuffer(packed["bytes"], packed["dtype"])
