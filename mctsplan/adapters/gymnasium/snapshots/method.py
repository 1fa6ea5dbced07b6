"""The interface between an environment's simulator and its way of taking snapshots."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.python_state.digests import Outline
from mctsplan.adapters.python_state.random_streams import RandomStreams


class SnapshotMethod(ABC):
    """Saves and restores the state of the layers that simulations step."""

    method: str
    layers: list[Any]
    """The layers to simulate in, one for each of the stack's roles."""
    outermost: Any
    """The layer whose `step` and `reset` are called."""
    mask: Any
    """The user's mask function, bound to those layers if it closes over any."""
    step: Callable[[Any], Any]
    rules: Any
    """An outline of the settings at the last `follow`."""
    conceals = False
    """Whether the profile's hidden attributes are redrawn, and so are kept out of outlines."""

    def __init__(self, stack: WrapperStack, streams: RandomStreams) -> None:
        self.stack, self.streams = stack, streams
        self.outside_rngs: list[Any] = []
        """The generators outside the environment that its steps may draw from."""
        self.find_outside_rngs()

    def find_outside_rngs(self) -> None:
        """Call this again after a reset or a seed, which may have replaced them."""
        self.outside_rngs = [] if self.stack.library_only else self.stack.reach.generators()

    @abstractmethod
    def follow(self) -> None:
        """Take on the live state."""

    @abstractmethod
    def isolated(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def save(self, seen: Any) -> Any:
        """Snapshot the state. `seen`, its observation and info, is kept with it."""

    @abstractmethod
    def restore(self, saved: Any) -> Any:
        """Return to a snapshot, with fresh randomness. Return its observation and info."""

    @abstractmethod
    def outline(self, labels: dict[int, Any] | None = None) -> list[Any]:
        """The state, as scalars and lists of them. `labels` stand for the objects that have those ids."""

    @abstractmethod
    def nbytes(self, saved: Any) -> int: ...

    @abstractmethod
    def audit_tables(self) -> bool:
        """Treat as state each table that simulations have changed after all. Say whether there was one."""

    def is_random(self) -> bool:
        return self.streams.drawn

    def _outline_layers(self, outline: Outline, layers: list[Any]) -> list[Any]:
        """Outline `layers`, which may be the wrappers alone."""
        roles, profile = self.stack.roles, self.stack.profile
        parts = []
        for role, layer in zip(roles, layers, strict=False):
            if self.conceals and role is roles[-1]:
                parts += [
                    role.outline(layer, outline, profile.hidden),
                    profile.public_state(layer, self.stack.library_only),
                ]
            elif role.counts:
                parts.append(role.outline(layer, outline))
        return parts
