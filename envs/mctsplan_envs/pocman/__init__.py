"""PocMan: Pac-Man who senses only what is near."""

from mctsplan_envs.pocman.rules import PocMan

__all__ = ["PocMan"]
