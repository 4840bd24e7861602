"""The user's edits: their log, and how it applies to a clustering."""
