"""Tasks on bootstrap."""
