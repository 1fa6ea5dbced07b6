"""Kuhn poker and Leduc poker."""

from mctsplan_envs.poker.kuhn import KuhnPoker
from mctsplan_envs.poker.leduc import LeducPoker

__all__ = ["KuhnPoker", "LeducPoker"]
