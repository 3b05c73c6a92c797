"""Tasks on selection."""
