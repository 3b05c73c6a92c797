"""The fitgrade command."""
