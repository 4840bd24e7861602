"""From rows to a clustering: a K-Sil run, any estimator, given labels or saved centres."""
