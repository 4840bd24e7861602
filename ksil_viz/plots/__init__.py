"""Static matplotlib figures, one a file."""
