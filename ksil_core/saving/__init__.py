"""A clustering that outlives its session: it labels new rows, and is kept as a JSON file."""
