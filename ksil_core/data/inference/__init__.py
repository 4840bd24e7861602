"""The only guesses about a table. `infer` gathers them into a plan."""
