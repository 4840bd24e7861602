"""All the heuristics that guess what a table's columns are. `infer` combines them."""
