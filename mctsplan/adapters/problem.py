"""`Problem`: all that a planner needs of what it plans in, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from mctsplan.adapters.code_analysis.signatures import accepts
from mctsplan.errors import SettingError
from mctsplan.model.adapter import Adapter, RestartSearch
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.encoders import CompiledEncoder, ObservationEncoder
from mctsplan.model.interface import ModelInterface
from mctsplan.model.python_adapter import Hooks, PythonAdapter
from mctsplan.model.simulator import UNKNOWN, Simulator
from mctsplan.result import SearchResult
from mctsplan.validation import require_flag, require_number

T = TypeVar("T")
_TAKING_RNG = ("rollout_policy", "propose_action", "heuristic_action", "perturb")


@dataclass(frozen=True)
class SimulationOptions:
    """The planner's arguments that bear on how the problem is simulated."""

    discount: float | None = None
    hooks: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """Those of `rollout_policy`, `leaf_value` and `propose_action` that were given."""
    access: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """Those of `clone`, `restore` and `mask` that were given."""
    foresight: bool = False
    fast_lane: bool = True
    evaluator: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        require_flag("foresight", self.foresight)
        require_flag("fast_lane", self.fast_lane)
        if self.discount is not None:
            require_number("discount", self.discount, 0, 1, above=True)
        for name, function in self.hooks.items():
            parameters = ("observation", "rng") if name in _TAKING_RNG else ("observation",)
            if not accepts(function, len(parameters)):
                raise SettingError(
                    f"{name}={function!r} does not take the right arguments. "
                    f"Declare it as: def {name}({', '.join(parameters)})."
                )

    @property
    def needs_own_code(self) -> bool:
        """Whether an environment's own code must be searched, and not a model of it."""
        return bool(self.hooks or self.access or self.foresight or not self.fast_lane)

    def refuse_access(self, kind: str, *, allowed: str | None = None) -> None:
        for name in [*self.access, *["foresight"] * self.foresight]:
            if name != allowed:
                raise SettingError(f"{name}= is for Gymnasium environments. Leave it out for {kind}.")


DEFAULT_OPTIONS = SimulationOptions()


class Problem(ABC):
    """What a user plans in, and how its present state is followed from one decision to the next.

    Methods that take an `adapter` get the planner's, or None if it has none yet.
    """

    live: Any = None
    """The object that the user steps. None if the planner holds the state, as it does for a model."""
    env: Any = None
    """That object, if it has Gymnasium's interface."""
    model: Any = None
    """The model that it is, or that its environment is built on."""
    belief: Any = None
    """What the hidden state may be, if the planner keeps track of that."""

    def __init__(self, given: Any, options: SimulationOptions) -> None:
        self.given, self.options = given, options

    @abstractmethod
    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        """Choose how to simulate the problem, and join that to the search's `interface`."""

    def begin(self) -> bool:
        """Take in the first state. Return False if there is none yet, as before an environment's reset."""
        return True

    def require_decision(self) -> None:  # noqa: B027
        """Raise unless somebody is to move in the object that the user steps."""

    def plays_its_model(self) -> bool:
        """Whether it has a `model`, and keeps that model's rewards, steps and observations."""
        return self.model is not None

    def hidden_model(self) -> Any:
        """The partially observed model that a belief would be about, or None."""
        return None

    def move_to(self, state: Any) -> None:
        """Make `state` the present one."""
        raise SettingError(
            "state= is for models and OpenSpiel's games. An environment is searched from the state it is in."
        )

    def observe(self, adapter: Adapter | None, observation: Any, info: Any) -> Any:
        """Begin a decision: raise if nobody is to move, and return the observation as far as it is known."""
        return observation

    def sync(self, adapter: Adapter, observation: Any, info: Any) -> bool:
        """Make the present state the search's root. Return whether earlier searches may be reused."""
        adapter.sync(observation, info)
        return True

    def require_root_actions(self, adapter: Adapter) -> None:  # noqa: B027
        """Raise if the legal actions of the real state are not known."""

    def report(self, adapter: Adapter, result: SearchResult) -> SearchResult:
        """End a decision: return the result as the user gets it."""
        if adapter.source:
            adapter.source.record_value(result.value)
        return result

    @abstractmethod
    def advance(self, adapter: Adapter | None, action: Any, observation: Any) -> None:
        """Take note of the action that was played, and of what followed."""

    @abstractmethod
    def reset(self) -> None:
        """Begin a new episode."""

    def lock(self) -> AbstractContextManager[Any]:
        """A lock on what it may share with other planners' problems, besides `live`."""
        return nullcontext()


class LiveProblem(Problem):
    """A problem that the user steps, and whose state the planner only reads."""

    def __init__(self, given: Any, options: SimulationOptions) -> None:
        super().__init__(given, options)
        self.live = given
        self._advanced: tuple[Any, int | None] | None = None
        """The observation given to `advance`, and a digest of the live state at that time."""

    def observe(self, adapter: Adapter | None, observation: Any, info: Any) -> Any:
        advanced, self._advanced = self._advanced, None
        self.require_decision()
        # The observation from `advance` is out of date if the problem has been stepped or reset since.
        if observation is UNKNOWN and adapter and advanced and advanced[1] == adapter.live_digest():
            return advanced[0]
        return observation

    def advance(self, adapter: Adapter | None, action: Any, observation: Any) -> None:
        if adapter:
            adapter.traits.actions.encode(action)
            self._advanced = observation, adapter.live_digest()

    def reset(self) -> None:
        self._advanced = None


def retrying(attempt: Callable[[], T], recover: Callable[[], object] = lambda: None) -> T:
    """Call `attempt` until it ends without a `RestartSearch`, and `recover` after each of those.

    Simulations raise one when they meet chance or state that was not known, which voids what they found.
    """
    while True:
        with suppress(RestartSearch):
            return attempt()
        recover()


def hooks_on(functions: dict[str, Callable[..., Any]], simulator: Simulator, rng: Any) -> Hooks:
    """The user's functions of an observation, as functions of the simulator's present state."""

    def call(name: str, *arguments: Any) -> Any:
        observation = simulator.require_observation(name)
        return functions[name](observation, *((rng,) if name in _TAKING_RNG else arguments))

    hooks: dict[str, Any] = {name: partial(call, name) for name in functions}
    return Hooks(**hooks, generator=rng if hooks and isinstance(rng, np.random.Generator) else None)


def encoder_for(problem: Problem, adapter: Adapter) -> ObservationEncoder:
    """What makes the batches for the problem's evaluator. Raises if a trained agent has other spaces."""
    if require_spaces := getattr(problem.options.evaluator, "_require_spaces", None):
        space = getattr(problem.given, "observation_space", None)
        require_spaces(None if callable(space) else space, adapter.traits.actions.space)
    if isinstance(adapter, CompiledAdapter):
        return CompiledEncoder(adapter)
    assert isinstance(adapter, PythonAdapter)
    adapter.is_watched = True
    return ObservationEncoder(adapter.simulator.evaluator_input)
