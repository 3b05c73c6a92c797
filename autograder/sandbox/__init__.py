"""Confined, warm workers."""
