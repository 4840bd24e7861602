"""Runs and caches the computations behind any widget, which a `Card` declares."""
