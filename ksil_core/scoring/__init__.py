"""Silhouettes, the report and its findings."""
