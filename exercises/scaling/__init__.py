"""Tasks on scaling."""
