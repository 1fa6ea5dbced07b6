"""What can be known about a library's environments. The defaults describe an unknown environment."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.model.simulator import UNKNOWN


class NativeState(ABC):
    """A private counterpart of the state that an environment keeps outside Python."""

    method: str
    snapshot_bytes: int = 0
    observation: Any = UNKNOWN
    """The live observation at the last `follow`, where the private state cannot reproduce it."""
    rules: int = 0
    """A digest of its settings at the last `follow`."""
    shared: Collection[Any] = ()
    """The live environment's generators that it draws from too."""

    @abstractmethod
    def follow(self, core: Any) -> dict[int, Any]:
        """Take on the live state. Return the private objects, by the ids of the live ones."""

    def isolated(self) -> AbstractContextManager[None]:
        """Keep simulations from having any effect elsewhere."""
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
    """Knowledge of a library's own code. It applies to a subclass, except for what that overrides."""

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
    """Attributes that `redraw` replaces. Keys hold `public_state` in their place."""

    def native_state(
        self, layers: list[Any], streams: RandomStreams, library_only: bool
    ) -> NativeState | None:
        """A private counterpart of any state outside Python. `library_only`: steps run only library code."""
        return None

    def was_reset(self, core: Any) -> bool:
        return True

    def finished(self, core: Any) -> bool:
        return False

    def steps_left(self, core: Any) -> int | None:
        """Steps until the environment truncates of its own accord."""
        return None

    def time_penalty(self, core: Any) -> float:
        """By what fraction each step lowers the reward for success, if that depends only on the time."""
        return 0.0

    def observe(self, core: Any) -> Any:
        return UNKNOWN

    def mask(self, core: Any) -> Any:
        return None

    def ignores_draws(self, core: Any) -> bool:
        """Whether the numbers that a step draws never affect its result."""
        return False

    def conceals(self, core: Any) -> bool:
        """Whether the live state holds something that has been drawn and not yet shown."""
        return False

    def redraw(self, core: Any, generator: np.random.Generator) -> None:
        """Draw the concealed attributes again, given what the player knows."""

    def public_state(self, core: Any, usual_rules: bool) -> Any:
        """What the player knows of the concealed attributes."""
        return None
