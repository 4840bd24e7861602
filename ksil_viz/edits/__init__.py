"""The user's names, merges, splits and exclusions: their log, and how it applies to a fit."""
