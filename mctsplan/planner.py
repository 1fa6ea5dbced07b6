"""The planner: one problem, one algorithm, a decision at a time."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import wraps
from time import perf_counter
from typing import Any, TypeVar, cast

import numpy as np

from mctsplan.adapters.open_spiel.simulator import HeldGame, is_spiel_game
from mctsplan.adapters.problem import (
    HeldModel,
    SimulationOptions,
    bind_environment,
    bind_fairly,
    encoder_of,
    has_begun,
    require_callable_hooks,
    require_decision,
    require_live,
)
from mctsplan.adapters.sb3.predictor import Predictor
from mctsplan.algorithms.decider import Decider, Outcome
from mctsplan.algorithms.for_guided import refuse_unguided, rival_of_values
from mctsplan.algorithms.for_hidden import refuse_unfit_for_hidden
from mctsplan.algorithms.for_parallel import MODES, crew_for, refuse_serial
from mctsplan.algorithms.options import Algorithm
from mctsplan.algorithms.presets import puct
from mctsplan.algorithms.text import as_algorithm
from mctsplan.algorithms.timekeeper import Timekeeper
from mctsplan.beliefs.belief import lock_of
from mctsplan.beliefs.tracker import sample_determinisations, tracker_for
from mctsplan.budget import Budget, checked_budget
from mctsplan.clock import GameClock
from mctsplan.errors import SettingError
from mctsplan.interrupts import TimelyCtrlC, came_from
from mctsplan.model.adapter import Adapter, RestartSearch
from mctsplan.model.definition import is_model, require_model
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.probe import MeasuredTraits
from mctsplan.model.simulator import UNKNOWN, Unobserved
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.result import SearchResult, scaled
from mctsplan.search.data import Search
from mctsplan.search.engine import Engine
from mctsplan.search.guided.equipment import Advisor
from mctsplan.search.units import load_core
from mctsplan.threads import PlannerLocks
from mctsplan.validation import given_functions, require_choice, require_count, require_flag, require_number

_NO_LOCK = nullcontext()
_REAL_TIME = 1.0
"""A decision of at most so many seconds holds off Python's garbage collector, which can take 0.1 s."""
_NOT_AN_OBSERVATION = (
    " plan() reads the state from the problem; to give it more, write observation= or state=."
)


F = TypeVar("F", bound=Callable[..., Any])


def _exclusive(method: F) -> F:
    """A second thread waits its turn. The locks are C's own, which Ctrl-C cannot leave held."""

    @wraps(method)
    def call(planner: "Planner", *arguments: Any, **keywords: Any) -> Any:
        with planner._locks.turn:
            planner._locks.require_idle(method.__name__)
            with planner._locks.busy, planner._belief_lock():
                return method(planner, *arguments, **keywords)

    return cast(F, call)


class Planner:
    """Plans in `problem`: a Gymnasium environment, an object with clone and restore, or a model.

    It also takes an OpenSpiel state or game, and a PettingZoo AEC environment.

    Args:
        algorithm: A preset such as `uct(exploration=1.4)`, or its text, `"uct:exploration=1.4"`.
        budget: For each decision. The default is modest and never takes more than a second.
            A `GameClock` is shared out over a whole game instead, and `reset` winds it up again.
        seed: With a budget of simulations or steps, the same seed gives the same results.
        workers: The cores for one decision: threads for a compiled model, else processes. They share the
            budget's counts.
        parallel: "root" gives each worker a tree. With "tree" threads share one, and results do not repeat.
        belief: Where the state is hidden, what it may be. By default, a `Belief` from the model's prior.
            `Belief(env)` hides the state of an ordinary environment.
        discount: Replaces the model's own; an environment's is 1. An evaluator may carry one.
        evaluator: `f(observations) -> (priors, values)`, on a batch, for `puct` and `gumbel`.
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
        parallel: str = "root",
        belief: Any = None,
        discount: float | None = None,
        evaluator: Callable[[Any], Any] | None = None,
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
        require_choice("parallel", parallel, MODES)
        if given_functions(evaluator=evaluator):
            refuse_unguided(self._algorithm)
        if workers > 1:
            refuse_serial(self._algorithm, parallel, evaluator is not None)
        self._workers, self._parallel = workers, parallel
        require_count("memory", memory)
        require_flag("foresight", foresight)
        require_flag("fast_lane", fast_lane)
        discount = getattr(evaluator, "discount", None) if discount is None else discount
        if discount is not None:
            require_number("discount", discount, 0, 1, above=True)
        hooks = given_functions(
            rollout_policy=rollout_policy, leaf_value=leaf_value, propose_action=propose_action
        )
        require_callable_hooks(hooks)
        access = given_functions(clone=clone, restore=restore, mask=mask)
        self._options, self._memory = (
            SimulationOptions(discount, hooks, access, foresight, fast_lane, evaluator),
            memory,
        )
        self._seeds = seed_sequence(seed)
        self._locks = PlannerLocks(None if is_model(problem) or is_spiel_game(problem) else problem)
        self._decider: Decider | None = None
        self._predictor = Predictor(self, problem)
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
        with self._locks.turn, lock_of(belief):
            self._tracker = tracker_for(problem, belief, self._options, self._seeds_for_belief())
            if self._held or has_begun(problem):
                if self._tracker:
                    self._tracker.observe_start()
                with TimelyCtrlC(), suppress(Unobserved):  # `plan` can be given what is missing
                    self._bind(UNKNOWN, None)

    @property
    def belief(self) -> Any:
        """What the hidden state may be; None where nothing is hidden. It can be replaced."""
        if self._tracker:
            return self._tracker.belief
        with self._locks.turn:
            if not isinstance(self._adapter, HiddenAdapter):
                return None
            self._locks.require_idle("belief")
            self._adapter.sync()
            return sample_determinisations(self._adapter)

    @belief.setter
    @_exclusive
    def belief(self, belief: Any) -> None:
        before = self._tracker
        self._tracker = tracker_for(self._problem, belief, self._options, self._seeds_for_belief(), before)
        if not (before and self._tracker and before.dynamics is self._tracker.dynamics):
            self._decider = None

    @_exclusive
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
            if self._decider and self._timekeeper.counts_owners:
                self._decider.load(self._timekeeper)
        else:
            budget = checked_budget(budget, _NOT_AN_OBSERVATION) or self._budget
        self._move_to(state)
        with self._interruptible(), _undisturbed(budget if self._decider else None):
            return self._decide(budget, observation, info)

    @_exclusive
    def advance(self, action: Any, observation: Any = UNKNOWN) -> None:
        """Say which action was played and what followed, so that the next search can start from this one.

        For a model, `observation` is the new state; a deterministic model needs none.
        Where the planner keeps a belief, it is what the agent saw, and every step must be told.
        """
        if self._tracker:
            with TimelyCtrlC(only_in=Engine.run_chunk):  # half an update would be a wrong belief
                self._tracker.advance(action, observation)
        elif self._held:
            self._held.advance(action, observation)
        elif self._adapter:
            self._adapter.traits.actions.encode(action)
            self._seen = observation, self._adapter.live_digest()
        self._played.append(self._adapter.traits.actions.encode(action) if self._adapter else None)

    @_exclusive
    def reset(self) -> None:
        """Forget what was searched, for a new episode. A model goes back to an initial state."""
        if self._held:
            self._held.restart()
        if self._tracker:
            self._tracker.reset()
        if self._adapter and self._adapter.source:
            self._adapter.source.record_value(None)
        self._played, self._seen = [], None
        self._timekeeper = Timekeeper(self._budget) if isinstance(self._budget, GameClock) else None
        if self._decider:
            self._decider.reset()

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """Plan, and answer as a Stable-Baselines3 model does, so that `evaluate_policy` takes a planner.

        The action is one that `action_masks` allows, as in sb3-contrib's MaskablePPO.
        """
        with self._locks.turn:
            return self._predictor.predict(observation, episode_start, action_masks), state

    def _bind(self, observation: Any, info: Any) -> Decider:
        load_core()
        self._decider, search, options = None, Search(), self._options
        interface, seed = search.model, self._next_seed()
        adapter: Adapter
        if self._tracker:
            adapter = self._tracker.make_adapter(interface, options)
        elif self._held:
            adapter = bind_fairly(interface, self._held, options)
        else:
            adapter = bind_environment(interface, self._problem, options, seed, observation, info)
        interface.rng, interface.env_rng = seeded(self._next_seed()), seeded(self._next_seed())
        self._follow(adapter, observation, info)
        crew = crew_for(search, adapter, self._workers, self._parallel, self._memory)
        if options.evaluator:
            refuse_unfit_for_hidden(puct(), adapter.traits, "An evaluator")
            if require_spaces := getattr(options.evaluator, "_require_spaces", None):  # a trained agent's
                space = getattr(self._problem, "observation_space", None)
                require_spaces(None if callable(space) else space, adapter.traits.actions.space)
            rival = rival_of_values(self._algorithm, list(options.hooks))
            crew.engine.advisor = Advisor(options.evaluator, encoder_of(adapter), rival)
        while True:
            with suppress(RestartSearch):  # the probe met state that was not known
                decider = Decider(crew, self._algorithm, self._tracker is not None, self._known_traits())
                break
            self._follow(adapter, observation, info)
        decider.load(self._timekeeper)
        self._decider = decider
        return decider

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """Ctrl-C waits for the loop to run. If it strikes elsewhere, the search's arrays may be torn."""
        with TimelyCtrlC(only_in=Engine.run_chunk):
            try:
                yield
            except KeyboardInterrupt as error:
                if not came_from(error, Engine.run_chunk):
                    self._decider = None
                raise

    def _belief_lock(self) -> Any:
        return lock_of(self._tracker.belief) if self._tracker else _NO_LOCK

    def _known_traits(self) -> MeasuredTraits | None:
        """A subclass that has them spares the probe."""
        return None

    def _follow(self, adapter: Adapter, observation: Any, info: Any) -> None:
        adapter.sync(observation, info)
        if self._tracker and isinstance(adapter, HiddenAdapter):
            has_changed = not self._tracker.load_particles(adapter)
            if has_changed and self._decider:
                self._decider.crew.forget()

    def _sync(self, observation: Any, info: Any) -> tuple[Decider, float]:
        """Bring the search's root up to date; also return when the decision began, set-up apart."""
        started = perf_counter()
        seen, self._seen = self._seen, None
        if not self._held:
            require_decision(self._problem)
        if self._tracker:
            self._tracker.catch_up(observation, info)
        if decider := self._decider:
            # What `advance` saw is stale if the environment has been stepped or reset since.
            if observation is UNKNOWN and seen and seen[1] == decider.adapter.live_digest():
                observation = seen[0]
            with suppress(RestartSearch):
                self._follow(decider.adapter, observation, info)
                return decider, started
        return self._bind(observation, info), perf_counter()

    def _move_to(self, state: Any) -> None:
        if state is None:
            return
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

    def _decide(self, budget: Budget | GameClock | None, observation: Any, info: Any) -> SearchResult:
        decider, started = self._sync(observation, info)
        if self._tracker:
            self._tracker.require_mask(decider.adapter)
        keeper = self._timekeeper if isinstance(budget, GameClock) else None
        limits = keeper or (budget if isinstance(budget, Budget) else decider.default_budget)
        played = self._take_played()
        with self._predictor.masking(decider.adapter, decider.crew.forget):
            while True:
                with suppress(
                    RestartSearch
                ):  # the search met chance or state that was not known, and is void
                    outcome = decider.decide(limits, played, started)
                    break
                decider.adapter.sync(observation, info)
                played = []
        seconds = perf_counter() - started
        if keeper:
            keeper.charge(seconds)
        return self._result(outcome, seconds)

    def _take_played(self) -> list[Any]:
        played, self._played = self._played, []
        return played

    def _result(self, outcome: Outcome, seconds: float) -> SearchResult:
        assert self._adapter
        if self._adapter.source:
            self._adapter.source.record_value(outcome.found["value"])
        result = SearchResult(
            **outcome.found,
            seconds=seconds,
            stop_reason=outcome.reason,
            algorithm=str(outcome.algorithm),
            simulator=self._adapter.method,
            foresight=self._options.foresight,
            saw_hidden_state=self._adapter.sees_hidden_state,
        )
        factor = getattr(getattr(self._adapter, "simulator", None), "value_scale", 1.0)
        return result if factor == 1 else scaled(result, factor)

    @property
    def _adapter(self) -> Adapter | None:
        return self._decider.adapter if self._decider else None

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
