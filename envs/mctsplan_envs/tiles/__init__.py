"""Tile puzzles: remove groups of one colour, while the rest fall and close up."""

from mctsplan_envs.tiles.moves import Moves
from mctsplan_envs.tiles.rules import BubbleBreaker, Clickomania, SameGame

__all__ = ["BubbleBreaker", "Clickomania", "Moves", "SameGame"]
