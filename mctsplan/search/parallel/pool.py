"""Who runs a decision's search: one engine, unless a subclass brings more."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mctsplan.budget import Budget
from mctsplan.search.engine import Engine
from mctsplan.search.report import report
from mctsplan.search.setup import Setup


class Job(NamedTuple):
    """What `Engine.run` takes."""

    budget: Budget
    started: float
    spent: int
    deadline: Callable[[], float] | None

    def rest(self, simulations: int, steps: int) -> "Job | None":
        """What a search that has stopped at these counts leaves of it, if anything."""
        budget = self.budget
        if steps >= (budget.steps or math.inf) or simulations >= (budget.simulations or math.inf):
            return None
        left = budget.simulations and budget.simulations - simulations
        return self._replace(budget=replace(budget, simulations=left), spent=steps)


class WorkerPool:
    """The engines of one decision."""

    trees = 1
    """How many share the budget's counts."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def forget(self) -> None:
        self.engine.forget()

    def prepare(self, setup: Setup, played: Sequence[Any], seconds: float | None) -> None:
        self.engine.prepare(setup, played, seconds)

    def jobs(self, job: Job) -> list[Job]:
        return divided(job, 1 if self.engine.works_alone else self.trees)

    def search(self, job: Job) -> tuple[dict[str, Any], str]:
        """The fields of the result that come from the search, and why it ended."""
        reason = self.engine.run(*job)
        return report(self.engine), reason


def divided(job: Job, workers: int) -> list[Job]:
    """Each worker's part of the counts. The first has the largest, and those with none are left out."""
    budget = job.budget
    counts = {"simulations": budget.simulations, "steps": budget.steps and budget.steps - job.spent}
    workers = max(min([workers, *(count for count in counts.values() if count is not None)]), 1)
    jobs = []
    for number in range(workers):
        spent = 0 if number else job.spent
        shares = {name: -((number - count) // workers) for name, count in counts.items() if count is not None}
        if "steps" in shares:
            shares["steps"] += spent
        jobs.append(job._replace(budget=replace(budget, **shares), spent=spent))
    return jobs
