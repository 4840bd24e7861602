"""What sets each cluster apart: its traits in words, a table of means, and column importance."""
