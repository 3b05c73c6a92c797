"""The API for writing tasks."""
