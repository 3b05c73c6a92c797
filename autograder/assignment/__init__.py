"""An assignment's folder: its settings, roster, variants and kit."""
