"""Macro-actions, and trees that are kept with decay."""
