"""Tasks on bias and variance."""
