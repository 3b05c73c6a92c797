"""The mathematics of a regression course, in NumPy."""
