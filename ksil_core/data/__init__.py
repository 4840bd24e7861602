"""Turn a user's table into a matrix for clustering (start at `prepare`), and make toy data."""
