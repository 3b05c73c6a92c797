"""What runs beside student code. It ships in the kit: NumPy and relative imports only."""
