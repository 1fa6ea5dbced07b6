"""A planner's decisions in one adapter: what algorithm each gets, and its search."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mctsplan.algorithms.auto import Chooser, choose_for_solving, is_made_for_solving
from mctsplan.algorithms.auto_games import is_game
from mctsplan.algorithms.auto_guided import DEFAULT_BUDGET, choose_for_evaluator
from mctsplan.algorithms.for_parallel import shareable
from mctsplan.algorithms.options import Algorithm
from mctsplan.algorithms.settings import natural_horizon, refuse_mismatch, settings_for
from mctsplan.algorithms.timekeeper import Timekeeper
from mctsplan.budget import Budget, default_budget
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.probe import MeasuredTraits, find_habit, probe
from mctsplan.search.data import Settings
from mctsplan.search.parallel.crew import Crew, Order
from mctsplan.search.parallel.shared import SharedTree
from mctsplan.search.report import report_random
from mctsplan.search.units import load_for

_STEPS_A_SIMULATION = 100
"""What `auto` reckons with under a budget of simulations."""
_REPORT_SECONDS = 5e-4
"""What a search leaves of its time for making the result."""
_GATHERING_SECONDS = 5e-4
"""And besides, for waiting for its other workers and merging what they found."""


class Outcome(NamedTuple):
    algorithm: Algorithm
    found: dict[str, Any]
    reason: str


class Decider:
    def __init__(
        self, crew: Crew, algorithm: Algorithm, keeps_belief: bool, known: MeasuredTraits | None
    ) -> None:
        """`known` is what probing the same problem has shown before."""
        self.crew, self.engine, self.adapter = crew, crew.engine, crew.engine.adapter
        adapter, self._keeps_belief = self.adapter, keeps_belief
        traits, self._is_guided = adapter.traits, self.engine.advisor is not None
        self._given: Any = None
        self._shares_tree = isinstance(crew, SharedTree)
        refuse_mismatch(algorithm, traits)
        is_open = algorithm.name == "auto" and not self._is_guided
        if is_open and self._shares_tree and not is_game(traits):
            raise SettingError(
                f"What auto chooses for {traits.name} cannot share a tree, and plain UCT can be far weaker. "
                'Use parallel="root", or name uct or dpw.'
            )
        if is_open and is_made_for_solving(traits):
            algorithm, is_open = choose_for_solving(traits), False
        self.measured = findings = known or (probe(adapter) if is_open or keeps_belief else MeasuredTraits())
        if keeps_belief and not (findings.few_outcomes or traits.has_likelihood):
            raise ProblemError(
                f"The observations of {traits.name} hardly ever repeat, so no particle would match "
                "one. Give their likelihood, or round them to fewer values."
            )
        self._algorithm, self._chooser = algorithm, Chooser(findings)
        habitual = self._foresee().rollout.habit
        self._habit = (
            find_habit(adapter, natural_horizon(adapter.traits, adapter.steps_left)) if habitual else None
        )

    @property
    def default_budget(self) -> Budget:
        return DEFAULT_BUDGET if self._is_guided else default_budget(self.adapter.traits.compiled)

    def load(self, keeper: Timekeeper | None) -> None:
        """Compile what the searches will need, before any clock runs."""
        settings = self._settings_for(self._foresee())
        if keeper:
            keeper.adjust(settings, self.adapter.traits)
        load_for(settings, self.adapter)
        self.crew.load()
        self.engine.reserve(settings)

    def reset(self) -> None:
        self.crew.forget()
        self._chooser.reset()

    def decide(self, budget: Budget | Timekeeper, played: list[Any], started: float) -> Outcome:
        """`played` holds the actions since the last decision, as far as they are known."""
        if self._algorithm.name == "random":
            return Outcome(self._algorithm, report_random(self.adapter), "no search")
        keeper = budget if isinstance(budget, Timekeeper) else None
        limits = budget if isinstance(budget, Budget) else budget.allot(self.adapter, self.engine, started)
        with self.guarded():
            algorithm, spent = self.prepare(limits, played, keeper)
            reserve = 0.0 if keeper else self._reserve(limits.seconds or 0.0)
            order = Order(limits, started - reserve, spent, keeper.deadline if keeper else None)
            found, reason = self.crew.search(order)
        self._chooser.learn(self.engine.saw_no_difference, self.engine.steps_to_end)
        return Outcome(algorithm, found, reason)

    def prepare(self, budget: Budget, played: list[Any], keeper: Timekeeper | None) -> tuple[Algorithm, int]:
        """Make the tree ready. Return the algorithm, and the steps spent on choosing it."""
        traits = self.adapter.traits
        algorithm, spent = self._choose(budget) if self._algorithm.name == "auto" else (self._algorithm, 0)
        if not algorithm.reuse or (traits.hidden and not self._keeps_belief):
            self.crew.forget()
        settings = self._settings_for(algorithm)
        if keeper:
            keeper.adjust(settings, traits)
        self.crew.prepare(settings, played, budget.seconds)
        return algorithm, spent

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.crew.forget()  # a simulation may have been left half entered
            raise

    def _reserve(self, seconds: float) -> float:
        alone = min(_REPORT_SECONDS, seconds / 50)
        return alone if type(self.crew) is Crew else alone + min(_GATHERING_SECONDS, seconds / 6)

    def _settings_for(self, algorithm: Algorithm) -> Settings:
        """A copy that the caller may change. They are worked out only when something is new."""
        traits, steps_left = self.adapter.traits, self.adapter.steps_left
        if self._given != (algorithm, traits, steps_left):
            refuse_mismatch(algorithm, traits)
            self._settings = settings_for(algorithm, traits, steps_left, habit=self._habit)
            self._given = algorithm, traits, steps_left
        return Settings.from_buffer_copy(self._settings)

    def _choose(self, budget: Budget) -> tuple[Algorithm, int]:
        adapter, traits = self.adapter, self.adapter.traits
        if self._is_guided:
            return choose_for_evaluator(traits, budget), 0
        steps = self._expected_steps(budget)
        spent = self._chooser.watch_for_gambles(adapter, self.engine.planned_actions, steps)
        algorithm = self._chooser.choose(traits, steps, natural_horizon(traits, adapter.steps_left))
        return shareable(algorithm) if self._shares_tree else algorithm, spent

    def _foresee(self) -> Algorithm:
        if self._algorithm.name != "auto":
            return self._algorithm
        if self._is_guided:
            return choose_for_evaluator(self.adapter.traits, DEFAULT_BUDGET)
        algorithm = self._chooser.foresee(self.adapter.traits)
        return shareable(algorithm) if self._shares_tree else algorithm

    def _expected_steps(self, budget: Budget) -> float:
        """In one tree."""
        by_count = min(budget.steps or math.inf, (budget.simulations or math.inf) * _STEPS_A_SIMULATION)
        # Before anything has been timed, a guess: a low one, unless the count must decide.
        guess = math.inf if by_count < math.inf else 1e6 if self.adapter.traits.compiled else 2e3
        by_time = (budget.seconds or math.inf) * (self.engine.steps_a_second or guess)
        return min(by_count / self.crew.trees, by_time)
