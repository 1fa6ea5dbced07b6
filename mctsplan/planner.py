"""The planner. A decision is: observe the problem, search it, report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import Any, cast

from mctsplan.adapters.kinds import problem_of
from mctsplan.adapters.problem import SimulationOptions, encoder_for, retrying
from mctsplan.adapters.sb3.predictor import Predictor
from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.configure import require_full_state
from mctsplan.algorithms.decider import Decider, Outcome, refuse_unguided, rival_of_values
from mctsplan.algorithms.parallel import MODES, pool_for, refuse_serial
from mctsplan.algorithms.text import as_algorithm
from mctsplan.algorithms.timekeeper import Timekeeper
from mctsplan.beliefs.belief import lock_of
from mctsplan.beliefs.problem import with_belief
from mctsplan.beliefs.tracker import sample_determinisations
from mctsplan.budget import Budget, checked_budget
from mctsplan.clock import GameClock
from mctsplan.interrupts import TimelyCtrlC, came_from, garbage_collector_paused
from mctsplan.model.adapter import Adapter, RestartSearch
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.probe import MeasuredTraits
from mctsplan.model.simulator import UNKNOWN, Unobserved
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.result import SearchResult
from mctsplan.search.data.search import Search
from mctsplan.search.engine import Engine, load_core
from mctsplan.search.leaves.guided import EvaluatorSource
from mctsplan.threads import PlannerLocks, exclusive
from mctsplan.validation import given_functions, require_choice, require_count

_REAL_TIME_SECONDS = 1.0
"""A decision that is this short pauses Python's garbage collector, which can take 0.1 s."""
_NOT_AN_OBSERVATION = (
    " plan() reads the state from the problem; to give it more, write observation= or state=."
)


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
        self._algorithm, self._seeds = as_algorithm(algorithm), seed_sequence(seed)
        self._budget = budget if isinstance(budget, GameClock) else checked_budget(budget)
        self._workers, self._parallel, self._memory = workers, parallel, memory
        self._check_search_arguments(evaluator)
        options = SimulationOptions(
            getattr(evaluator, "discount", None) if discount is None else discount,
            given_functions(
                rollout_policy=rollout_policy, leaf_value=leaf_value, propose_action=propose_action
            ),
            given_functions(clone=clone, restore=restore, mask=mask),
            foresight,
            fast_lane,
            evaluator,
        )
        self._problem = problem_of(problem, options, self._seeds)
        self._locks, self._predictor = PlannerLocks(self._problem.live), Predictor(self, self._problem)
        self._timekeeper = self._new_timekeeper()
        self._decider: Decider | None = None
        self._played: list[Any] = []
        """The actions since the last decision, by which the tree is re-rooted."""
        with self._locks.turn, lock_of(belief):
            self._problem, _ = with_belief(self._problem, belief, self._seeds)
            if self._problem.begin():
                with TimelyCtrlC(), suppress(Unobserved):  # `plan` can be given what is missing
                    self._set_up(UNKNOWN, None)

    @exclusive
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
        if state is not None:
            self._problem.move_to(state)
        is_real_time = isinstance(budget, Budget) and 0 < (budget.seconds or 0) <= _REAL_TIME_SECONDS
        with self._interruptible(), garbage_collector_paused(is_real_time and self._decider is not None):
            decider, started = self._observe(observation, info)
            outcome = self._search(decider, budget, started, observation, info)
            return self._report(outcome, perf_counter() - started)

    @exclusive
    def advance(self, action: Any, observation: Any = UNKNOWN) -> None:
        """Say which action was played and what followed, so that the next search can start from this one.

        For a model, `observation` is the new state; a deterministic model needs none.
        Where the planner keeps a belief, it is what the agent saw, and every step must be told.
        """
        self._problem.advance(self._adapter, action, observation)
        self._played.append(self._adapter.traits.actions.encode(action) if self._adapter else None)

    @exclusive
    def reset(self) -> None:
        """Forget what was searched, for a new episode. A model goes back to an initial state."""
        self._problem.reset()
        self._played, self._timekeeper = [], self._new_timekeeper()
        if self._adapter and self._adapter.source:
            self._adapter.source.record_value(None)
        if self._decider:
            self._decider.reset()

    @property
    def belief(self) -> Any:
        """What the hidden state may be; None where nothing is hidden. It can be replaced."""
        if self._problem.belief is not None:
            return self._problem.belief
        with self._locks.turn:
            if not (self._adapter and self._adapter.traits.hidden):
                return None
            self._locks.require_idle("belief")
            self._adapter.sync()
            return sample_determinisations(cast(HiddenAdapter, self._adapter))

    @belief.setter
    @exclusive
    def belief(self, belief: Any) -> None:
        self._problem, keeps_adapter = with_belief(self._problem, belief, self._seeds)
        if not keeps_adapter:
            self._decider = None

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

    # The steps of a decision.

    def _observe(self, observation: Any, info: Any) -> tuple[Decider, float]:
        """Move the search's root to the present state. Also return when the decision's clock starts."""
        started = perf_counter()
        observation = self._problem.observe(self._adapter, observation, info)
        if decider := self._decider:
            with suppress(RestartSearch):  # the problem has changed, and needs another adapter
                if not self._problem.sync(decider.adapter, observation, info):
                    decider.pool.forget()
                return decider, started
        return self._set_up(observation, info), perf_counter()

    def _search(
        self, decider: Decider, budget: Budget | GameClock | None, started: float, observation: Any, info: Any
    ) -> Outcome:
        self._problem.require_root_actions(decider.adapter)
        keeper = self._timekeeper if isinstance(budget, GameClock) else None
        limits = keeper or (budget if isinstance(budget, Budget) else decider.default_budget)
        with self._predictor.masking(decider.adapter, decider.pool.forget):
            outcome = retrying(
                lambda: decider.decide(limits, self._take_played(), started),
                lambda: decider.adapter.sync(observation, info),
            )
        if keeper:
            keeper.charge(perf_counter() - started)
        return outcome

    def _report(self, outcome: Outcome, seconds: float) -> SearchResult:
        assert self._adapter
        result = SearchResult(
            **outcome.found,
            seconds=seconds,
            stop_reason=outcome.reason,
            algorithm=str(outcome.algorithm),
            simulator=self._adapter.method,
            foresight=self._problem.options.foresight,
            saw_hidden_state=self._adapter.sees_hidden_state,
        )
        return self._problem.report(self._adapter, result)

    # Setting up, before the first decision.

    def _check_search_arguments(self, evaluator: Any) -> None:
        require_count("workers", self._workers)
        require_choice("parallel", self._parallel, MODES)
        require_count("memory", self._memory)
        if given_functions(evaluator=evaluator):
            refuse_unguided(self._algorithm)
        if self._workers > 1:
            refuse_serial(self._algorithm, self._parallel, evaluator is not None)

    def _set_up(self, observation: Any, info: Any) -> Decider:
        """Make the adapter and the search, and compile what they need."""
        load_core()
        problem, options = self._problem, self._problem.options
        self._decider, search = None, Search()
        adapter = problem.make_adapter(search.model, self._seeds.spawn(1)[0], observation, info)
        search.model.rng, search.model.env_rng = map(seeded, self._seeds.spawn(2))
        problem.sync(adapter, observation, info)
        pool = pool_for(search, adapter, self._algorithm, self._workers, self._parallel, self._memory)
        evaluator = None
        if options.evaluator:
            require_full_state(adapter.traits, "An evaluator")
            rival = rival_of_values(self._algorithm, list(options.hooks))
            evaluator = EvaluatorSource(options.evaluator, encoder_for(problem, adapter), rival)
        decider = retrying(
            lambda: Decider(
                pool, self._algorithm, problem.belief is not None, evaluator, self._known_traits()
            ),
            lambda: problem.sync(adapter, observation, info),
        )
        decider.load(self._timekeeper, self._budget if isinstance(self._budget, Budget) else None)
        self._decider = decider
        return decider

    def _known_traits(self) -> MeasuredTraits | None:
        """A subclass may return traits measured earlier, so that the random probe is skipped."""
        return None

    def _new_timekeeper(self) -> Timekeeper | None:
        return Timekeeper(self._budget) if isinstance(self._budget, GameClock) else None

    def _take_played(self) -> list[Any]:
        played, self._played = self._played, []
        return played

    @property
    def _adapter(self) -> Adapter | None:
        return self._decider.adapter if self._decider else None

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """Ctrl-C waits for the search loop. Anywhere else it may leave the tree half written, so drop it."""
        with TimelyCtrlC(waits_for_end=True, safe_in=Engine.run_chunk):
            try:
                yield
            except KeyboardInterrupt as error:
                if not came_from(error, Engine.run_chunk):
                    self._decider = None
                raise
