"""What the simulators of Gymnasium's and PettingZoo's environments share."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.global_state import GlobalState, resets_undone
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.gymnasium.futures.surveyor import Surveyor
from mctsplan.adapters.problem import retrying
from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.model.simulator import Simulator

S = TypeVar("S", bound="ObjectSimulator")


class ObjectSimulator(Simulator):
    """Simulates a Python object that declares neither its state nor its chance, so both must be found."""

    streams: RandomStreams
    shared: GlobalState
    live_layers: list[Any]
    """The real environment's wrappers from the outside in, then the environment itself."""
    futures: Futures | None = None
    """The random numbers that the environment draws ahead of their use. Each simulation redraws them."""
    surveyor: Surveyor | None = None
    """What finds those."""

    @property
    @abstractmethod
    def layers(self) -> list[Any]:
        """The wrappers and the environment that simulations step."""

    def roots(self) -> list[Any]:
        """The objects that hold the simulated state."""
        return [*self.layers, *self.shared.variables]

    @abstractmethod
    def follow_again(self) -> None:
        """Take the same live state as the root again, after learning more about how to simulate it."""

    @abstractmethod
    def duplicate(self: S, streams: RandomStreams) -> S:
        """Another simulator of the same live state, for experiments that must not move this one's streams."""

    @abstractmethod
    def reset(self, seed: int | None) -> None:
        """Reset the simulated environment."""

    def resets_undone(self, reach: Reach) -> AbstractContextManager[None]:
        """Afterwards, undo what the code in `reach` has done to global variables and generators."""
        return resets_undone(reach, self.live_layers, self.name, self.streams)

    @abstractmethod
    def current_mask(self) -> Any:
        """The action mask of the simulated state, in the environment's own form."""

    @abstractmethod
    def _outline(self, labels: dict[int, Any] | None) -> list[Any]:
        """The state of `layers`. `labels` stand for the objects that have those ids."""

    def key(self) -> int:
        if self.futures is None:
            return hash_outline(self._outline(None) + self.shared.outline())
        with self.futures.hidden_from_keys(self.roots()) as labels:
            return hash_outline(self._outline(labels) + self.shared.outline(labels))

    def random_state(self) -> Any:
        return self.streams.mark()

    def set_random_state(self, state: Any) -> None:
        self.streams.return_to(state)

    def reseed(self, seed: int) -> None:
        self.streams.restart(seed)

    def _check_from_root(self, check: Callable[[], None]) -> None:
        """Run a check from the live state, and again each time that it finds more state."""

        def attempt() -> None:
            self.follow_again()
            check()

        retrying(attempt)
