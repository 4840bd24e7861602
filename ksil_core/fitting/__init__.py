"""K-Sil: weights, one run, the search over runs, and the estimators."""
