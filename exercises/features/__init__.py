"""Tasks on features."""
