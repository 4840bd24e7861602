"""One `Reader` (a fitted encoder) for each kind of column, used in the fit and on new rows."""
