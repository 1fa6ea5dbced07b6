"""A job shop whose durations are learned only as the work is done."""

from mctsplan_envs.uncertain_shop.rules import UncertainShop

__all__ = ["UncertainShop"]
