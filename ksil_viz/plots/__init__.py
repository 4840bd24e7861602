"""Static matplotlib figures, and the layout helpers that they share."""
