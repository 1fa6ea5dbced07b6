"""A planner's decisions in one adapter: what algorithm each gets, and its search."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.auto.chooser import ANY_SIZE, Chooser, choose_for_solving, is_made_for_solving
from mctsplan.algorithms.auto.depth import findings_of
from mctsplan.algorithms.auto.games import is_game
from mctsplan.algorithms.auto.guided import DEFAULT_BUDGET, choose_for_evaluator
from mctsplan.algorithms.auto.hidden import TableSchedule
from mctsplan.algorithms.configure import refuse_mismatch, setup_for
from mctsplan.algorithms.horizons import natural_horizon
from mctsplan.algorithms.options import Rollout
from mctsplan.algorithms.parallel import Locks, nearest_shareable, require_shareable
from mctsplan.algorithms.parts.automatic import Automatic, given_options, with_given_options
from mctsplan.algorithms.parts.best_first import BestFirst
from mctsplan.algorithms.parts.children import NoSearch
from mctsplan.algorithms.parts.games import OwnerCounts
from mctsplan.algorithms.parts.guided import Guidance
from mctsplan.algorithms.parts.hidden import LearnedTables
from mctsplan.algorithms.timekeeper import Timekeeper
from mctsplan.budget import Budget, DefaultBudget, default_budget
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.probe import MeasuredTraits, find_habit, probe
from mctsplan.search.leaves.guided import EvaluatorSource, GuidedSearch
from mctsplan.search.parallel.pool import Job, WorkerPool
from mctsplan.search.parallel.shared import SharedTree
from mctsplan.search.point_based.extension import PointBased
from mctsplan.search.report import report_random
from mctsplan.search.sequences.best import BestSequence
from mctsplan.search.setup import Setup

_STEPS_PER_SIMULATION = 100
"""What `auto` reckons with under a budget of simulations."""
_REPORT_SECONDS = 5e-4
"""What a search leaves of its time for making the result."""
_MERGE_SECONDS = 5e-4
"""And besides, for waiting for its other workers and merging what they found."""


class Outcome(NamedTuple):
    algorithm: Algorithm
    found: dict[str, Any]
    reason: str


def _is_timed(budget: Budget) -> bool:
    return bool(budget.seconds) and not isinstance(budget, DefaultBudget)


def refuse_unguided(algorithm: Algorithm) -> None:
    """For a planner with an evaluator."""
    if not any(isinstance(part, Automatic | NoSearch | Guidance) for part in algorithm.all_parts):
        raise SettingError(
            f"{algorithm} cannot use an evaluator. Choose auto, puct or gumbel, or give leaf_value= instead."
        )


def rival_of_values(algorithm: Algorithm, hooks: list[str]) -> str | None:
    """An argument that would have no effect if the evaluator gave values."""
    if (guidance := algorithm.part(Guidance)) and guidance.mix:
        return None
    rivals = [f"{name}=" for name in hooks if name != "propose_action"]
    return next(iter(rivals + ["the option rollout"] * (algorithm.rollout != Rollout())), None)


class Decider:
    """Chooses each decision's algorithm, and has a pool of workers run it."""

    def __init__(
        self,
        pool: WorkerPool,
        algorithm: Algorithm,
        keeps_belief: bool,
        evaluator: EvaluatorSource | None,
        known: MeasuredTraits | None,
    ) -> None:
        """`known` is what probing the same problem has shown before."""
        self.pool, self.engine, self.adapter = pool, pool.engine, pool.engine.adapter
        adapter, traits = self.adapter, self.adapter.traits
        self._keeps_belief, self._is_guided = keeps_belief, evaluator is not None
        self._shares_tree = isinstance(pool, SharedTree)
        self._last_inputs: Any = None
        self._habit: int | None = None
        if evaluator:
            self.engine.extension(GuidedSearch).source = evaluator
        refuse_mismatch(algorithm, traits)
        self.is_automatic = isinstance(algorithm.children, Automatic)
        must_probe = self.is_automatic and not self._is_guided
        if must_probe and self._shares_tree and not is_game(traits):
            raise SettingError(
                f"What auto chooses for {traits.name} cannot share a tree, and plain UCT can be far weaker. "
                'Use parallel="root", or name uct or dpw.'
            )
        if must_probe and is_made_for_solving(traits):
            algorithm = choose_for_solving(traits, algorithm)
            self.is_automatic = must_probe = False
        must_probe = must_probe or keeps_belief or algorithm.part(BestFirst) is not None
        self.measured = known or (probe(adapter) if must_probe else MeasuredTraits())
        adapter.take_counters(self.measured.counters)
        if keeps_belief and not (self.measured.few_outcomes or traits.has_likelihood):
            raise ProblemError(
                f"The observations of {traits.name} hardly ever repeat, so no particle would match "
                "one. Give their likelihood, or round them to fewer values."
            )
        self._algorithm = algorithm
        self._chooses = self.is_automatic or algorithm.part(LearnedTables) is not None
        """A tree stands in for `pbvi` while its tables do not hold, even where the user named it."""
        options = given_options(algorithm) if self.is_automatic else {}
        self._tables = TableSchedule(algorithm, adapter, self.measured)
        self._chooser = Chooser(self.measured, options, self._tables)
        if any(foreseen.rollout.habit for foreseen in self._foresee([1])):
            self._habit = find_habit(adapter, natural_horizon(traits, adapter.steps_left))
            measured = replace(self.measured, has_habit=self._habit is not None)
            self._chooser = Chooser(measured, options, self._tables)

    @property
    def searches(self) -> bool:
        return not isinstance(self._algorithm.children, NoSearch)

    @property
    def default_budget(self) -> Budget:
        return DEFAULT_BUDGET if self._is_guided else default_budget(self.adapter.traits.compiled)

    def load(self, keeper: Timekeeper | None, budget: Budget | None = None) -> None:
        """Compile what the searches will need, before any clock runs."""
        if self.searches:
            budget = budget or self.default_budget
            # How many steps a time allows is not yet known, and that can change the algorithm.
            sizes = ANY_SIZE if _is_timed(budget) or keeper else (self._expected_steps(budget),)
            for algorithm in self._foresee(sizes):
                self.engine.load(self._setup_for(algorithm, keeper))

    def reset(self) -> None:
        self.pool.forget()
        self._chooser.lookahead.reset()
        self._tables.reset()

    def decide(self, budget: Budget | Timekeeper, played: list[Any], started: float) -> Outcome:
        """`played` holds the actions since the last decision, as far as they are known."""
        if not self.searches:
            return Outcome(self._algorithm, report_random(self.adapter), "no search")
        keeper = budget if isinstance(budget, Timekeeper) else None
        limits = budget if isinstance(budget, Budget) else budget.allot(self.adapter, self.engine, started)
        with self.guarded():
            algorithm, spent = self.prepare(limits, played, keeper)
            reserve = 0.0 if keeper else self._reserve(limits.seconds or 0.0)
            job = Job(limits, started - reserve, spent, keeper.deadline if keeper else None)
            found, reason = self.pool.search(job)
            tables = self.engine.active(PointBased)
            if tables and tables.is_refuted and (rest := job.rest(found["simulations"], found["steps"])):
                algorithm, earlier = self.prepare(limits, [], keeper)[0], found["simulations"]
                found, reason = self.pool.search(rest)
                found["simulations"] += earlier
        if self.is_automatic and reason != "settled":  # a forced move shows nothing about the depth
            self._chooser.lookahead.learn(findings_of(self.engine))
        return Outcome(algorithm, found, reason)

    def prepare(self, budget: Budget, played: list[Any], keeper: Timekeeper | None) -> tuple[Algorithm, int]:
        """Make the tree ready. Return the algorithm, and the steps spent on choosing it."""
        if self._tables.review(self.engine.active(PointBased), may_study=not (keeper or _is_timed(budget))):
            self.pool.forget()
        algorithm, spent = self._choose(budget)
        if not algorithm.reuse or (self.adapter.traits.hidden and not self._keeps_belief):
            self.pool.forget()
        self.pool.prepare(self._setup_for(algorithm, keeper), played, budget.seconds)
        return algorithm, spent

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.pool.forget()  # a simulation may have been left half entered
            raise

    def _reserve(self, seconds: float) -> float:
        alone = min(_REPORT_SECONDS, seconds / 50)
        return alone if type(self.pool) is WorkerPool else alone + min(_MERGE_SECONDS, seconds / 6)

    def _setup_for(self, algorithm: Algorithm, keeper: Timekeeper | None) -> Setup:
        """It is worked out only when something is new."""
        traits, steps_left = self.adapter.traits, self.adapter.steps_left
        added = (OwnerCounts(),) * bool(keeper and keeper.counts_owners) + (Locks(),) * self._shares_tree
        if self._last_inputs is None or self._last_inputs[:2] != (algorithm, traits):
            refuse_mismatch(algorithm, traits)
        if self._last_inputs != (algorithm, traits, steps_left, added):
            whole = replace(algorithm, parts=algorithm.parts + added) if added else algorithm
            self._setup = setup_for(whole, traits, steps_left, habit=self._habit)
            self._last_inputs = algorithm, traits, steps_left, added
        if keeper:
            keeper.reads_visits = self._setup.averages_returns
        return self._setup

    def _choose(self, budget: Budget) -> tuple[Algorithm, int]:
        adapter, traits = self.adapter, self.adapter.traits
        if not self._chooses:
            return self._algorithm, 0
        if self._is_guided:
            return self._adjusted(choose_for_evaluator(traits, budget)), 0
        steps, best = self._expected_steps(budget), self.engine.active(BestSequence)
        spent = self._chooser.lookahead.check_for_risk(adapter, best.codes[1:], steps) if best else 0
        chosen = self._chooser.choose(traits, steps, natural_horizon(traits, adapter.steps_left))
        return self._adjusted(chosen), spent

    def _foresee(self, sizes: Sequence[float]) -> list[Algorithm]:
        """What must be compiled before a first decision of any of these numbers of steps."""
        if not self._chooses:
            return [self._algorithm]
        if self._is_guided:
            return [self._adjusted(choose_for_evaluator(self.adapter.traits, DEFAULT_BUDGET))]
        return [self._adjusted(chosen) for chosen in self._chooser.foresee(self.adapter.traits, sizes)]

    def _adjusted(self, chosen: Algorithm) -> Algorithm:
        algorithm = with_given_options(
            nearest_shareable(chosen) if self._shares_tree else chosen, self._algorithm
        )
        if self._shares_tree:
            require_shareable(algorithm)
        return algorithm

    def _expected_steps(self, budget: Budget) -> float:
        """In one tree."""
        by_count = min(budget.steps or math.inf, (budget.simulations or math.inf) * _STEPS_PER_SIMULATION)
        # Before anything has been timed, a guess: a low one, unless the count must decide.
        guess = math.inf if by_count < math.inf else 1e6 if self.adapter.traits.compiled else 2e3
        by_time = (budget.seconds or math.inf) * (self.engine.steps_per_second or guess)
        return min(by_count / self.pool.trees, by_time)
