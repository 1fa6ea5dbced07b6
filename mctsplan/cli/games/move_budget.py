"""Dividing one move's budget among the searches for its actions."""

from typing import Any

from mctsplan.budget import Budget, default_budget
from mctsplan.model.definition import is_compiled

INSTANT = 1e-6
"""The seconds that a search gets when none are left. It still runs one simulation."""


def default_move_budget(game: Any) -> Budget:
    return default_budget(is_compiled(game))


class MoveBudget:
    """Gives each search an equal part of what is left.

    The tree is reused, so early searches help later ones.
    """

    def __init__(self, budget: Budget, actions: int) -> None:
        self._budget, self._actions = budget, actions
        self._simulations, self._steps, self._seconds = 0, 0, 0.0

    def next_share(self) -> Budget:
        budget, parts = self._budget, max(self._actions, 1)
        return Budget(
            simulations=budget.simulations and max((budget.simulations - self._simulations) // parts, 1),
            steps=budget.steps and max((budget.steps - self._steps) // parts, 1),
            seconds=budget.seconds and max((budget.seconds - self._seconds) / parts, INSTANT),
        )

    def charge(self, simulations: int, steps: int, seconds: float) -> None:
        self._simulations += simulations
        self._steps += steps
        self._seconds += seconds
        self._actions -= 1
