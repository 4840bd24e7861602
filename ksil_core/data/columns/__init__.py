"""One reader for each kind of column. The same one serves the fit and new rows."""
