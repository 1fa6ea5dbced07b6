"""Connect Four."""

from mctsplan_envs.connect_four.rules import ConnectFour

__all__ = ["ConnectFour"]
