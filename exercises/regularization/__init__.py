"""Tasks on regularization."""
