"""Stored attempts, course policy and the class report."""
