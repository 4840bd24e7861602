"""Silhouette scores, their report, and its findings: sentences on what stands out."""
