"""From hand-ins to result records."""
