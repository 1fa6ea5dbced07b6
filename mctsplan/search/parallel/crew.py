"""Who runs a decision's search: one engine, unless a subclass brings more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mctsplan.budget import Budget
from mctsplan.search.data import Settings
from mctsplan.search.engine import Engine
from mctsplan.search.report import report


class Order(NamedTuple):
    """What `Engine.run` takes."""

    budget: Budget
    started: float
    spent: int
    deadline: Callable[[], float] | None


class Crew:
    trees = 1
    """How many share the budget's counts."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def load(self) -> None:
        """Compile what it needs."""

    def forget(self) -> None:
        self.engine.forget()

    def prepare(self, settings: Settings, played: Sequence[Any], seconds: float | None) -> None:
        self.engine.prepare(settings, played, seconds)

    def search(self, order: Order) -> tuple[dict[str, Any], str]:
        """The fields of the result that come from the search, and why it ended."""
        reason = self.engine.run(*order)
        return report(self.engine), reason


def divided(order: Order, workers: int) -> list[Order]:
    """Each worker's part of the counts. The first has the largest, and those with none are left out."""
    budget = order.budget
    counts = {"simulations": budget.simulations, "steps": budget.steps and budget.steps - order.spent}
    workers = max(min([workers, *(count for count in counts.values() if count is not None)]), 1)
    orders = []
    for number in range(workers):
        spent = 0 if number else order.spent
        shares = {name: -((number - count) // workers) for name, count in counts.items() if count is not None}
        if "steps" in shares:
            shares["steps"] += spent
        orders.append(order._replace(budget=replace(budget, **shares), spent=spent))
    return orders
