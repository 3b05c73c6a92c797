"""Tasks on evaluation."""
