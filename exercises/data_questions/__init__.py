"""Questions about a dataset."""
