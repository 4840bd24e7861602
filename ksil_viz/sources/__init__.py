"""Where a widget's rows come from: the user's table, or example data for a teaching widget."""
