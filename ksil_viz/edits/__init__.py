"""The user's names, merges and exclusions: their log, and how it applies to a clustering."""
