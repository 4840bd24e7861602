"""Composite Silhouette and the other evidence for a number of clusters."""
