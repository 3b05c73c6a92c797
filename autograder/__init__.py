"""Sets and grades the homework."""
