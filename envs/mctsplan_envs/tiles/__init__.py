"""Tile puzzles: remove groups of one colour, while the rest fall and close up."""
