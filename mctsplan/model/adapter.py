"""An adapter puts a problem behind a `ModelInterface`, and keeps its root in step with the live state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.actions import Actions
from mctsplan.model.counters import Counters
from mctsplan.model.features import MOST_FEATURES
from mctsplan.model.interface import DOUBLE, GOING, SINGLE, WHOLE, ModelInterface, serve
from mctsplan.model.simulator import UNKNOWN, Source
from mctsplan.native.random import Random


class RestartSearch(Exception):
    """The problem has turned out other than its adapter assumed, so a new adapter must be made."""


@dataclass(frozen=True)
class Traits:
    """What a problem declares about itself. `auto` chooses by these, and algorithms refuse by them."""

    name: str
    actions: Actions
    players: int
    discount: float
    deterministic: bool
    masked: bool
    compiled: bool
    has_rollout_policy: bool
    has_leaf_value: bool
    has_proposal: bool
    replays: bool = False
    has_codes: bool = False
    has_bound: bool = False
    has_improve: bool = False
    has_prior: bool = False
    has_winning_action: bool = False
    has_heuristic: bool = False
    has_owner: bool = False
    stake: float | None = None
    commutes: bool = False
    prefers_rollouts: bool = False
    has_macros: bool = False
    lookahead: int | None = None
    hidden: bool = False
    has_likelihood: bool = False

    @property
    def has_smooth_actions(self) -> bool:
        """Whether all values between finite bounds are actions."""
        return self.actions.bounded and not (self.actions.whole.any() or self.masked)


def offered(has: Callable[[str], bool]) -> dict[str, Any]:
    """The traits that follow from which optional methods a problem has."""
    return {
        "has_rollout_policy": has("rollout_policy") or has("prior"),
        "has_leaf_value": has("leaf_value"),
        "has_proposal": has("propose_action"),
        "has_codes": has("action_code"),
        "has_bound": has("bound"),
        "has_improve": has("improve"),
        "has_prior": has("prior"),
        "has_winning_action": has("winning_action"),
        "has_heuristic": has("heuristic_action"),
        "has_owner": has("owner"),
        "has_macros": has("continuation"),
        "has_likelihood": has("likelihood"),
    }


class Adapter(ABC):
    """Fills in a `ModelInterface` for one problem, and owns the arrays that the interface points to."""

    traits: Traits
    method: str
    """How the problem is simulated, in a few words."""
    repeats: bool | None = None
    """Whether different paths often meet in one state. `None` leaves it to be measured."""
    probe_steps: int = 2_000
    snapshot_bytes: int = 0
    steps_left: int | None = None
    rules: int = 0
    """A digest of all that shapes the future besides the state."""
    source: Source | None = None
    """The model and its live state, if the problem is a model."""
    counters = Counters()

    def __init__(self, interface: ModelInterface, traits: Traits) -> None:
        self.interface, self.traits = interface, traits
        actions = traits.actions
        interface.players, interface.discount = traits.players, traits.discount
        interface.action_count, interface.dimensions = actions.count, 0 if actions.count else len(actions.low)
        interface.proposes, interface.values_leaves = traits.has_proposal, traits.has_leaf_value
        interface.names_actions, interface.stake = traits.has_codes, traits.stake or math.inf
        interface.masked = traits.masked and actions.count > 0
        interface.blind = not (traits.masked or traits.has_rollout_policy or traits.has_proposal)
        self.arrays: dict[str, NDArray[Any]] = {}
        self.provide("low", actions.low)
        self.provide("high", actions.high)
        self.provide(
            "precision", np.select([actions.whole, actions.single], [WHOLE, SINGLE], DOUBLE).astype(np.int64)
        )
        self.provide("legal", np.arange(actions.count, dtype=np.int64))
        self.provide("scores", np.zeros(actions.count))
        self.provide("codes", np.zeros(actions.count, np.int64))
        self.provide("vector", np.zeros(interface.dimensions))
        self.provide("rewards", np.zeros(traits.players))
        self.provide("returns", np.zeros(traits.players))

    def provide(self, field: str, array: NDArray[Any]) -> None:
        """Point one of the interface's arrays at `array`, and keep it alive."""
        self.arrays[field] = array
        self.interface.point(field, array)

    def provide_features(self, count: int) -> None:
        self.interface.feature_count = count if count <= MOST_FEATURES else 0
        self.provide("features", np.zeros(self.interface.feature_count))

    @abstractmethod
    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        """Make the live state the interface's root."""

    @property
    def sees_hidden_state(self) -> bool:
        """Whether the search starts from parts of the live state that observations omit."""
        return self.source is not None and self.source.sees_hidden_state

    def live_digest(self) -> int | None:
        """A digest of the live state, if searches use the live observation, to tell when that is stale."""
        return None

    def isolated(self, deadline: float | None = None) -> AbstractContextManager[None]:
        """The context in which the interface may be used. Python simulations halt at `deadline`."""
        return nullcontext()

    def halt_at(self, deadline: float) -> None:  # noqa: B027
        """Move the deadline that `isolated` was given."""

    def load_improve(self) -> None:  # noqa: B027
        """Compile the interface's `improve`, if that has not been done."""

    def load_for_games(self) -> None:  # noqa: B027
        """Compile the functions that only the enhancements for games call, if that has not been done."""

    @abstractmethod
    def load_features(self, *, with_omitted: bool = False) -> None:
        """Make the interface's `describe` ready, and set `feature_count`. Call it after a `sync`.

        `with_omitted` adds what an environment's observations omit. A model's features omit nothing.
        """

    @abstractmethod
    def outline(self) -> Any:
        """The simulated state, as nested lists and dicts of scalars."""

    def take_counters(self, counters: Counters) -> None:
        """Make the interface's `find_position` leave these out."""
        self.counters = counters

    def steps_by_clock(self) -> int | None:
        """The steps that seem to be left, where the state itself counts them."""
        if self.counters.clock is None:
            return None
        with self.isolated():
            self.rewind()
            return self.counters.clock.steps_left(self.outline())

    def keep_states(self, handles: NDArray[np.int64]) -> None:  # noqa: B027
        """Free all saved states but those with these handles."""

    def reseed(self, seed: int) -> None:
        """Give a forked process random streams of its own."""
        interface, seeds = self.interface, Random(seed)
        interface.rng, interface.env_rng = Random(seeds.integers(2**53)), Random(seeds.integers(2**53))
        interface.future, interface.first_particle = seeds.integers(2**53), seeds.integers(2**31)

    # Driving the interface from Python, one call at a time.

    def rewind(self) -> None:
        self._serve(0)

    def step(self, code: Any) -> NDArray[np.float64]:
        """Play an action's code or vector, and return the rewards; the interface has the status."""
        if self.interface.dimensions:
            self.arrays["vector"][:] = code
        else:
            self.interface.action = code
        self._serve(self.interface.step)
        return self.arrays["rewards"].copy()

    def features(self) -> NDArray[np.float64]:
        """Those of the simulated state, after `load_features`."""
        self._serve(self.interface.describe)
        return self.arrays["features"].copy()

    def legal(self) -> list[int]:
        self._serve(self.interface.list_legal)
        return self.arrays["legal"][: self.interface.legal_count].tolist()

    def allows(self, action: int) -> bool:
        self._serve(self.interface.list_legal)
        return action in self.arrays["legal"][: self.interface.legal_count]

    def key(self) -> int:
        self._serve(self.interface.find_key)
        return self.interface.key

    def root_actions(self) -> list[int]:
        if self.interface.root_legal_count:
            return self.arrays["root_legal"].tolist()
        self.rewind()
        return self.legal()

    def any_action(self) -> Any:
        """The code or vector of a random legal action."""
        interface, actions = self.interface, self.traits.actions
        if actions.count:
            legal = self.legal()
            return legal[interface.rng.integers(len(legal))]
        if interface.proposes:
            self._serve(interface.propose)
            return self.arrays["vector"].copy()
        return actions.spread([interface.rng.random() for _ in actions.low])

    def playout_length(self, most: int) -> int:
        """The steps that random play takes from the root to the end."""
        self.rewind()
        length = 0
        while length < most and self.interface.status == GOING:
            self.step(self.any_action())
            length += 1
        return length

    def _serve(self, function: int) -> None:
        self.interface.requested = function
        serve.call(self.interface.address)
