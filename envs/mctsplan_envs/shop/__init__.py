"""The job shop, classic and flexible."""

from mctsplan_envs.shop.schedule import Schedule

__all__ = ["Schedule"]
