"""A saved clustering as one SELECT. Only this folder needs sqlglot."""
