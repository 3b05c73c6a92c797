"""What only the kit runs: `start`, and the public checks."""
