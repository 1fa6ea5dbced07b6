"""What a problem that runs in Python must offer, and where a model's live state comes from."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model.actions import Actions
from mctsplan.model.definition import copy_state

UNKNOWN: Any = object()
"""Stands for an observation that nobody has supplied; `None` can be a real one."""


class Unobserved(ProblemError):
    """The live mask or observation is needed, and only the caller has it."""


class Simulator(ABC):
    """Plays a problem ahead from its live state, any number of times, without changing that state.

    A decision calls `sync()`, and then runs simulations inside `isolated()`. Each is a `rewind()` and steps.
    """

    name: str
    """What messages call the problem."""
    method: str
    """How it is simulated, in a few words."""
    actions: Actions
    players: int = 1
    discount: float = 1.0
    stake: float | None = None
    """In a zero-sum game of two, the most that either can still win from any state."""
    deterministic: bool
    """Whether the same actions from the same state always give the same results."""
    masked: bool
    """Whether `legal()` can leave actions out."""
    repeats: bool | None = None
    """Whether different paths often meet in one state. `None` leaves it to be measured."""
    probe_steps: int = 2_000
    """The most steps worth spending on measuring the problem's traits."""
    replays: bool = False
    """Whether each rewind or load plays the whole episode again, and so costs more than many steps."""
    snapshot_bytes: int = 0
    """About how much memory one result of `save()` holds."""
    hidden: bool = False
    """Whether the planner may know only what `seen_by` shows. Simulations then start from sampled states."""
    sees_hidden_state: bool = False
    """Whether simulations start from parts of the live state that observations omit."""
    observation_space: Any = None
    """Needed only for likelihoods."""

    steps_left: int | None = None
    """Steps from the live state to the time limit. The caller enforces it; `step` need not report it."""
    rules: int = 0
    """A digest of all that shapes the future and is not in `key()`. If it changes, the tree is dropped."""
    observation: Any = UNKNOWN
    """What a policy would see in the simulated state."""

    @abstractmethod
    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        """Make the live state the root, and rewind to it. Pass its observation and info, if known."""

    def observe(self) -> Any:
        """`observation`. A subclass may try harder to find one that is unknown."""
        return self.observation

    def evaluator_input(self) -> Any:
        """What an evaluator is given."""
        return self.require_observation("evaluator")

    def require_observation(self, asker: str) -> Any:
        observation = self.observe()
        if observation is UNKNOWN:
            raise Unobserved(
                f"{asker} needs the present observation of {self.name}, which cannot be read from it. "
                "Pass it in: planner.plan(observation=observation)."
            )
        return observation

    def seen_by(self, player: int) -> Any:
        """What a player knows of the simulated state, where it is hidden."""
        return self.observation

    def state_in(self, snapshot: Any) -> Any:
        """A copy of what `save()` gave, in a form that a user can inspect."""
        return copy_state(snapshot)

    def live_key(self) -> int | None:
        """The key of the live state, if that can be found without a `sync`."""
        return None

    def isolated(self) -> AbstractContextManager[None]:
        """Shield the live problem and the global generators while simulations run."""
        return nullcontext()

    @abstractmethod
    def rewind(self) -> None:
        """Go back to the root, with randomness that no earlier simulation had."""

    @abstractmethod
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        """Play an action in the problem's own form; return the reward, `terminated` and `truncated`."""

    @abstractmethod
    def legal(self) -> NDArray[np.intp]:
        """The codes of the actions allowed now. Only for masked problems whose actions are listed."""

    def nearest_legal(self, action: Any) -> Any:
        """The allowed action closest to `action`. Only for masked problems whose actions are vectors."""
        return action

    def player(self) -> int:
        """Who moves now."""
        return 0

    @abstractmethod
    def key(self) -> int:
        """A signed 64-bit digest of the simulated state: equal keys promise equal futures."""

    def outline(self) -> Any:
        """The simulated state as nested lists and dicts of scalars, if it can be looked into.

        It is a list of layers. A layer whose fields have names is a dict.
        """
        return None

    def fields(self) -> list[Hashable]:
        """The parts of the state that `observation` may omit, except any that are drawn in advance."""
        return []

    def read_field(self, field: Any) -> Any:
        """One of those in the simulated state: a scalar, a copy of a short series as an array, or None."""
        return None

    def write_field(self, field: Any, value: Any) -> None:  # noqa: B027
        """Give it a value that `read_field` gave. The next `rewind` undoes that."""

    @abstractmethod
    def random_state(self) -> Any:
        """The position of the simulations' random streams. Only inside `isolated()`."""

    @abstractmethod
    def set_random_state(self, position: Any) -> None:
        """Go back to such a position, so that the next rewind or load draws the same random numbers."""

    def mark_stochastic(self) -> None:  # noqa: B027
        """Note that a copy of this simulator has drawn a random number."""

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Move any generators of its own to other streams."""

    def seed_steps(self, seed: int) -> None:  # noqa: B027
        """The same, quickly, for only those that steps draw from. Only inside `isolated()`."""

    @abstractmethod
    def save(self) -> Any:
        """Snapshot the simulated state. It stays valid across `sync()` while `rules` is unchanged."""

    @abstractmethod
    def load(self, snapshot: Any) -> None:
        """Return to a saved state, with fresh randomness."""


class Source(ABC):
    """A model, and where its live state comes from."""

    model: Any
    name: str
    method: str = ""
    """How the problem is simulated, if there is more to say than whether the model is compiled."""
    deterministic: bool | None = None
    """`None` leaves it to the signature of `step`."""
    repeats: bool | None = None
    steps_left: int | None = None
    sees_hidden_state: bool = False
    epoch: int = 0
    """It changes whenever the tree of earlier searches must be dropped."""

    @abstractmethod
    def read(self) -> Any:
        """The live state, which the caller must not change. Also brings the other attributes up to date."""

    def record_value(self, value: float | None) -> None:  # noqa: B027
        """Take the value of the search that has just ended, or None for a new episode."""
