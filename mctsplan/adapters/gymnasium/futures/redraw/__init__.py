"""Redrawing the unrevealed part of each future, at the start of every simulation."""
