"""What sets a cluster apart."""
