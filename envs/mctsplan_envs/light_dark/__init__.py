"""The light-dark problem."""

from mctsplan_envs.light_dark.rules import LightDark

__all__ = ["LightDark"]
