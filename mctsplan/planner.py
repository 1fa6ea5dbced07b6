"""The planner: one problem, one algorithm, a decision at a time."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import Any

import numpy as np

from mctsplan.adapters.libraries.open_spiel import HeldGame, is_spiel_game
from mctsplan.adapters.problem import (
    HeldModel,
    Wishes,
    bind_environment,
    bind_model,
    has_begun,
    require_decision,
    require_live,
)
from mctsplan.algorithms.auto import Chooser, choose_for_solving, is_made_for_solving
from mctsplan.algorithms.options import Algorithm
from mctsplan.algorithms.settings import natural_horizon, refuse_mismatch, settings_for
from mctsplan.algorithms.text import as_algorithm
from mctsplan.algorithms.timekeeper import Timekeeper
from mctsplan.beliefs.tracker import sample_deals, tracker_for
from mctsplan.budget import Budget, checked_budget, default_budget
from mctsplan.clock import GameClock
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.binding import Binding, Outgrown
from mctsplan.model.definition import is_model, require_model
from mctsplan.model.hidden_bindings import HiddenBinding
from mctsplan.model.probe import Findings, find_habit, probe
from mctsplan.model.simulator import UNKNOWN, Unobserved
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.result import SearchResult
from mctsplan.search.data import Search
from mctsplan.search.engine import Engine, load_core, load_for
from mctsplan.search.report import report, report_random
from mctsplan.validation import given_functions, require_count, require_flag, require_number

_STEPS_A_SIMULATION = 100
"""What `auto` reckons with under a budget of simulations."""
_REPORT_SECONDS = 5e-4
"""What a search leaves of its time for making the result."""
_REAL_TIME = 1.0
"""A decision of at most so many seconds holds off Python's garbage collector, which can take 0.1 s."""


class Planner:
    """Plans in `problem`: a Gymnasium environment, an object with clone and restore, or a model.

    It also takes an OpenSpiel state or game, and a PettingZoo AEC environment.

    Args:
        algorithm: A preset such as `uct(exploration=1.4)`, or its text, `"uct:exploration=1.4"`.
        budget: For each decision. The default is modest and never takes more than a second.
            A `GameClock` is shared out over a whole game instead, and `reset` winds it up again.
        seed: With a budget of simulations or steps, the same seed gives the same results.
        belief: Where the state is hidden, what it may be. By default, a `Belief` from the model's prior.
            `Belief(env)` hides the state of an ordinary environment.
        discount: Replaces the model's own; an environment's is 1.
        rollout_policy: `f(observation, rng) -> action`, in place of random rollouts.
        leaf_value: `f(observation) -> value`, where a simulation stops before the episode terminates.
        propose_action: `f(observation, rng) -> action`, in place of uniform draws from a continuous space.
        clone, restore: Save and restore the problem's state, where it cannot be copied.
        mask: Gives the legal actions, where the environment does not.
        foresight: Let the search see the environment's future random numbers. The result records it.
        fast_lane: Use a compiled model or twin where there is one. Python functions above rule it out.
        memory: The most bytes that the tree may take. At the cap, the search goes on within it.
    """

    def __init__(
        self,
        problem: Any,
        algorithm: Algorithm | str = "auto",
        *,
        budget: Budget | GameClock | None = None,
        seed: int | None = None,
        workers: int = 1,
        belief: Any = None,
        discount: float | None = None,
        rollout_policy: Callable[[Any, Any], Any] | None = None,
        leaf_value: Callable[[Any], Any] | None = None,
        propose_action: Callable[[Any, Any], Any] | None = None,
        clone: Callable[..., Any] | None = None,
        restore: Callable[..., Any] | None = None,
        mask: Callable[..., Any] | None = None,
        foresight: bool = False,
        fast_lane: bool = True,
        memory: int = 2**30,
    ) -> None:
        self._problem, self._algorithm = problem, as_algorithm(algorithm)
        self._budget = budget if isinstance(budget, GameClock) else checked_budget(budget)
        self._timekeeper = Timekeeper(budget) if isinstance(budget, GameClock) else None
        require_count("workers", workers)
        if workers > 1:
            raise SettingError(
                f"workers={workers} is not available: one search runs on one core. Leave it at 1."
            )
        require_count("memory", memory)
        require_flag("foresight", foresight)
        require_flag("fast_lane", fast_lane)
        if discount is not None:
            require_number("discount", discount, 0, 1, above=True)
        hooks = given_functions(
            rollout_policy=rollout_policy, leaf_value=leaf_value, propose_action=propose_action
        )
        access = given_functions(clone=clone, restore=restore, mask=mask)
        self._wishes, self._memory = Wishes(discount, hooks, access, foresight, fast_lane), memory
        self._seeds = seed_sequence(seed)
        self._binding: Binding | None = None
        self._held: HeldModel | HeldGame | None = None
        self._played: list[Any] = []
        self._seen: tuple[Any, int | None] | None = None

        if is_model(problem):
            require_model(problem)
            if access or foresight:
                raise SettingError(
                    f"{next(iter(access), 'foresight')}= is for environments. Leave it out for a model."
                )
            self._held = HeldModel(problem, self._next_seed())
        elif is_spiel_game(problem):
            self._held = HeldGame(problem, self._next_seed())
        else:
            require_live(problem)
        self._tracker = tracker_for(problem, belief, self._wishes, self._seeds_for_belief())
        if self._held or has_begun(problem):
            if self._tracker:
                self._tracker.glance()
            with suppress(Unobserved):  # `plan` can be given what is missing
                self._bind(UNKNOWN, None)

    @property
    def belief(self) -> Any:
        """What the hidden state may be; None where nothing is hidden. It can be replaced."""
        if self._tracker:
            return self._tracker.belief
        if isinstance(self._binding, HiddenBinding):
            self._binding.sync()
            return sample_deals(self._binding)
        return None

    @belief.setter
    def belief(self, belief: Any) -> None:
        before = self._tracker
        self._tracker = tracker_for(self._problem, belief, self._wishes, self._seeds_for_belief(), before)
        if not (before and self._tracker and before.world is self._tracker.world):
            self._binding = None

    def plan(
        self,
        budget: Budget | GameClock | None = None,
        *,
        state: Any = None,
        observation: Any = UNKNOWN,
        info: dict[str, Any] | None = None,
    ) -> SearchResult:
        """Search from the problem's present state, and leave it as it was.

        A `GameClock` given here says how much of the game's time is left.
        For a model, `state` says where to search from. For an environment whose mask or observation cannot be
        read from it, `observation` and `info` are those of its last `reset` or `step`.
        """
        if isinstance(budget, GameClock):
            self._timekeeper = self._timekeeper or Timekeeper(budget)
            self._timekeeper.set(budget)
            if self._binding and self._timekeeper.counts_owners:
                self._load(self._binding)
        else:
            budget = checked_budget(budget) or self._budget
        if state is not None:
            if self._tracker:
                raise SettingError(
                    "state= would reveal what is hidden. Set planner.belief = Belief(model, [state])."
                )
            if not self._held:
                raise SettingError(
                    "state= is for models and OpenSpiel's games. "
                    "An environment is searched from the state it is in."
                )
            self._held.move_to(state)
        with _undisturbed(budget if self._binding else None):
            return self._decide(budget, observation, info)

    def _decide(self, budget: Budget | GameClock | None, observation: Any, info: Any) -> SearchResult:
        binding, started = self._sync(observation, info)
        if self._tracker:
            self._tracker.require_mask(binding)
        budget = budget or default_budget(binding.traits.compiled)
        algorithm, keeper = self._algorithm, self._timekeeper if isinstance(budget, GameClock) else None
        if algorithm.name == "random":
            found, reason, self._played = report_random(binding), "no search", []
        else:
            try:
                algorithm, reason = self._search_within(budget, binding, started)
            except Outgrown:  # chance has shown for the first time, and voids what was proven
                binding.sync(observation, info)
                algorithm, reason = self._search_within(budget, binding, started)
            if binding.traits.hidden and not self._engine.root_edges()["visits"].any():
                found = report_random(binding)  # no state of the belief allows what the real one does
            else:
                found = report(self._engine, binding.traits.actions)
        if binding.source:
            binding.source.hear(found["value"])
        seconds = perf_counter() - started
        if keeper:
            keeper.charge(seconds)
        return SearchResult(
            **found,
            seconds=seconds,
            stop_reason=reason,
            algorithm=str(algorithm),
            simulator=binding.method,
            foresight=self._wishes.foresight,
        )

    def advance(self, action: Any, observation: Any = UNKNOWN) -> None:
        """Say which action was played and what followed, so that the next search can start from this one.

        For a model, `observation` is the new state; a deterministic model needs none.
        Where the planner keeps a belief, it is what the agent saw, and every step must be told.
        """
        if self._tracker:
            self._tracker.advance(action, observation)
        elif self._held:
            self._held.advance(action, observation)
        elif self._binding:
            self._binding.traits.actions.encode(action)
            self._seen = observation, self._binding.witness()
        self._played.append(self._binding.traits.actions.encode(action) if self._binding else None)

    def reset(self) -> None:
        """Forget what was searched, for a new episode. A model goes back to an initial state."""
        if self._held:
            self._held.restart()
        if self._tracker:
            self._tracker.reset()
        if self._binding and self._binding.source:
            self._binding.source.hear(None)
        self._played, self._seen = [], None
        self._timekeeper = Timekeeper(self._budget) if isinstance(self._budget, GameClock) else None
        if self._binding:
            self._engine.forget()
            self._chooser.reset()

    def _bind(self, observation: Any, info: Any) -> Binding:
        load_core()
        self._binding, search = None, Search()
        port, seed = search.port, self._next_seed()
        binding: Binding
        if self._tracker:
            binding = self._tracker.bind(port, self._wishes)
        elif self._held:
            binding = bind_model(port, self._held, self._wishes)
        else:
            binding = bind_environment(port, self._problem, self._wishes, seed, observation, info)
        port.rng, port.luck = seeded(self._next_seed()), seeded(self._next_seed())
        self._follow(binding, observation, info)
        refuse_mismatch(self._algorithm, binding.traits)
        if self._algorithm.name == "auto" and is_made_for_solving(binding.traits):
            self._algorithm = choose_for_solving(binding.traits)
        findings = probe(binding) if self._algorithm.name == "auto" or self._tracker else Findings()
        if self._tracker and not (findings.few_outcomes or binding.traits.has_likelihood):
            raise ProblemError(
                f"The observations of {binding.traits.name} hardly ever repeat, so no particle would match "
                "one. Give their likelihood, or round them to fewer values."
            )
        self._chooser = Chooser(findings)
        habitual = self._foresee(binding).rollout.habit
        self._habit = (
            find_habit(binding, natural_horizon(binding.traits, binding.steps_left)) if habitual else None
        )
        self._load(binding)
        self._engine = Engine(search, binding, self._memory)
        self._binding = binding
        return binding

    def _follow(self, binding: Binding, observation: Any, info: Any) -> None:
        binding.sync(observation, info)
        if self._tracker and isinstance(binding, HiddenBinding):
            has_changed = not self._tracker.deal(binding)
            if has_changed and self._binding:
                self._engine.forget()

    def _foresee(self, binding: Binding) -> Algorithm:
        return self._chooser.foresee(binding.traits) if self._algorithm.name == "auto" else self._algorithm

    def _load(self, binding: Binding) -> None:
        """Compile what the searches will need, before any clock runs."""
        settings = settings_for(self._foresee(binding), binding.traits, None)
        if self._timekeeper:
            self._timekeeper.adjust(settings, binding.traits)
        load_for(settings, binding)

    def _sync(self, observation: Any, info: Any) -> tuple[Binding, float]:
        """Bring the search's root up to date; also return when the decision began, set-up apart."""
        started = perf_counter()
        seen, self._seen = self._seen, None
        if not self._held:
            require_decision(self._problem)
        if self._tracker:
            self._tracker.catch_up(observation, info)
        if self._binding:
            # What `advance` saw is stale if the environment has been stepped or reset since.
            if observation is UNKNOWN and seen and seen[1] == self._binding.witness():
                observation = seen[0]
            try:
                self._follow(self._binding, observation, info)
                return self._binding, started
            except Outgrown:
                pass
        return self._bind(observation, info), perf_counter()

    def _search_within(
        self, budget: Budget | GameClock, binding: Binding, started: float
    ) -> tuple[Algorithm, str]:
        algorithm, engine, traits = self._algorithm, self._engine, binding.traits
        spent, keeper = 0, None
        if isinstance(budget, GameClock):
            keeper = self._timekeeper
            assert keeper
            budget = keeper.allot(binding, engine, started)
        if algorithm.name == "auto":
            steps = self._expected_steps(budget, binding)
            spent = self._chooser.watch_for_gambles(binding, engine.planned_actions, steps)
            algorithm = self._chooser.choose(traits, steps, natural_horizon(traits, binding.steps_left))
        refuse_mismatch(algorithm, traits)
        played, self._played = self._played, []
        if not algorithm.reuse or (traits.hidden and not self._tracker):
            engine.forget()
        try:
            settings = settings_for(algorithm, traits, binding.steps_left, habit=self._habit)
            if keeper:
                keeper.adjust(settings, traits)
            engine.prepare(settings, played, budget.seconds)
            reserve = 0.0 if keeper else min(_REPORT_SECONDS, (budget.seconds or 0.0) / 50)
            reason = engine.run(budget, started - reserve, spent, keeper.deadline if keeper else None)
        except BaseException:
            engine.forget()  # a simulation may have been left half entered
            raise
        self._chooser.learn(engine.saw_no_difference, engine.steps_to_end)
        return algorithm, reason

    def _expected_steps(self, budget: Budget, binding: Binding) -> float:
        by_count = min(budget.steps or math.inf, (budget.simulations or math.inf) * _STEPS_A_SIMULATION)
        # Before anything has been timed, a guess: a low one, unless the count must decide.
        guess = math.inf if by_count < math.inf else 1e6 if binding.traits.compiled else 2e3
        return min(by_count, (budget.seconds or math.inf) * (self._engine.steps_a_second or guess))

    def _next_seed(self) -> np.random.SeedSequence:
        return self._seeds.spawn(1)[0]

    def _seeds_for_belief(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._seeds.entropy, spawn_key=(*self._seeds.spawn_key, 2**32))


@contextmanager
def _undisturbed(budget: Budget | GameClock | None) -> Iterator[None]:
    holds_off = isinstance(budget, Budget) and (budget.seconds or math.inf) <= _REAL_TIME and gc.isenabled()
    if holds_off:
        gc.disable()
    try:
        yield
    finally:
        if holds_off:
            gc.enable()
