"""RockSample."""

from mctsplan_envs.rock_sample.rules import RockSample

__all__ = ["RockSample"]
