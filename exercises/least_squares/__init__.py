"""Tasks on least squares."""
