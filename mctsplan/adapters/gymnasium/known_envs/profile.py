"""The questions that a family can answer. The defaults describe an environment nobody has seen before."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.model.simulator import UNKNOWN


class Engine(ABC):
    """A private counterpart of the state that an environment keeps outside Python."""

    method: str
    snapshot_bytes: int = 0
    observation: Any = UNKNOWN
    """The live observation at the last `follow`, where the private state cannot reproduce it."""
    rules: int = 0
    """A digest of the engine's settings at the last `follow`."""
    shared: Collection[Any] = ()
    """The live environment's generators that the engine draws from too."""

    @abstractmethod
    def follow(self, core: Any) -> dict[int, Any]:
        """Take on the live state. Return the private objects by the ids of those they stand in for."""

    def isolated(self) -> AbstractContextManager[None]:
        """Keep simulations from having any effect outside the engine."""
        return nullcontext()

    def is_random(self) -> bool:
        """Whether it is known to draw numbers of its own."""
        return False

    @abstractmethod
    def save(self) -> Any: ...

    @abstractmethod
    def restore(self, saved: Any) -> None: ...

    @abstractmethod
    def outline(self) -> Any:
        """The state, as scalars and lists of them."""


class EnvProfile:
    """Knowledge of a library's own code. It holds for a subclass as far as that leaves things alone."""

    known = False
    repeats: bool | None = None
    probe_steps = 2_000
    reveals: str | None = None
    """The hidden state that a copy shows to the search."""
    state: tuple[str, ...] | None = None
    """All the attributes that a step changes to any effect, if they can be listed."""
    tables: tuple[str, ...] = ()
    """Large attributes that no step changes."""
    bookkeeping: tuple[str, ...] = ()
    """Attributes without effect on the future."""
    clock: str | None = None
    """The attribute that `steps_left` accounts for."""
    hidden: tuple[str, ...] = ()
    """Attributes that `redraw` replaces and `public_state` speaks for."""

    def engine(self, layers: list[Any], streams: RandomStreams, closed: bool) -> Engine | None:
        """`closed` says that a step runs no code but the library's."""
        return None

    def was_reset(self, core: Any) -> bool:
        return True

    def finished(self, core: Any) -> bool:
        return False

    def steps_left(self, core: Any) -> int | None:
        """Steps until the environment truncates of its own accord."""
        return None

    def impatience(self, core: Any) -> float:
        """The share of the reward for success that each step costs, where only the clock sets it."""
        return 0.0

    def observe(self, core: Any) -> Any:
        return UNKNOWN

    def mask(self, core: Any) -> Any:
        return None

    def draws_in_vain(self, core: Any) -> bool:
        """Whether the numbers that a step draws never affect its result."""
        return False

    def conceals(self, core: Any) -> bool:
        """Look at the live state; say whether it holds something already drawn and not yet shown."""
        return False

    def redraw(self, core: Any, generator: np.random.Generator) -> None:
        """Replace what is concealed by a draw from what the player knows of it."""

    def public_state(self, core: Any, usual_rules: bool) -> Any:
        return None
