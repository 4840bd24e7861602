"""A table and frozen settings in, immutable results out. Nothing here knows of widgets."""
