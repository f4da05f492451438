"""The only writer of `data/processed`."""
