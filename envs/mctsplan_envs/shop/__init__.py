"""The job shop, classic and flexible."""

from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.shop.schedule import Schedule

__all__ = ["JobShop", "Schedule"]
