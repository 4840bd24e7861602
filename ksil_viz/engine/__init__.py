"""Runs any card: its settings, its parts, their order and their caches. It knows no card."""
