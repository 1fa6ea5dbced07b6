"""The tiger problem."""

from mctsplan_envs.tiger.rules import Tiger

__all__ = ["Tiger"]
