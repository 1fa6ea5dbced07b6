"""How a variant of the search joins the core."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from mctsplan.model.adapter import Adapter
from mctsplan.native.jit import Entry
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.core.storage import Column, Storage
from mctsplan.search.data.search import Search, Settings

Deadline = Callable[[], float]


class Chunk(NamedTuple):
    """One call of the loop."""

    seconds: float
    simulations: int
    time_used: float
    """The share of the search's time that is gone."""
    time_limit: float
    """The budget's seconds, or infinity."""


@dataclass
class RootSummary:
    """What a result says of the root. Lists are in the order of its edges."""

    leader: int
    values: list[float]
    line: NDArray[Any]
    """The codes or vectors of the principal variation."""
    value: float | None = None
    """By default the leader's."""
    policy: NDArray[Any] | None = None
    """By default from the visits."""

    def round_values(self) -> None:
        """Hide the discount `SOONER`, which only breaks ties."""
        self.values = [float(f"{value:.8g}") for value in self.values]


class Extension:
    """A variant's hooks, columns and buffers. An engine keeps one of each class that it has used.

    The engine calls the methods in the order in which they stand here. A subclass overrides those it needs.
    """

    set_hooks: ClassVar[Entry | None] = None
    """Writes the addresses of its functions into the search's hooks."""
    entries: ClassVar[tuple[Entry, ...]] = ()
    """Its other compiled functions."""
    works_alone: ClassVar[bool] = False
    """Further workers would only repeat its work, so the first gets the whole budget."""

    def __init__(self, search: Search, adapter: Adapter, buffers: Buffers) -> None:
        self.search, self.adapter, self.buffers = search, adapter, buffers

    def load(self) -> None:
        """Compile what it needs, before any clock runs."""
        for entry in filter(None, (self.set_hooks, *self.entries)):
            entry.call  # noqa: B018

    def allocate(self) -> None:
        """Make its buffers, at first and whenever the tree's layout or the problem's rules change."""

    def columns(self) -> Iterable[Column]:
        return ()

    def keeps_values(self, settings: Settings, moves: int | None) -> bool:
        """Whether the tree's values still hold under these settings, so many steps later."""
        return True

    def move_root(self, storage: Storage, moves: int | None, played: Sequence[Any], keep: int) -> bool | None:
        """Re-root in its own way, keeping at most `keep` rows, and return whether it could; or None."""
        return None

    def begin_tree(self) -> None:
        """Called whenever a new, empty tree is started."""

    def fit(self) -> None:
        """Make room for the next simulation."""

    def prepare(self, moves: int) -> None:
        """Get ready for a decision, so many steps after the last; one if that is not known."""

    def start(self, started: float, deadline: Deadline) -> Deadline:
        """Begin the search. Return what the engine should ask for its deadline."""
        return deadline

    def after_chunk(self, chunk: Chunk) -> float:
        """Return the seconds to keep back from the deadline."""
        return 0.0

    def is_settled(self) -> bool:
        """Whether the rest of the budget is very unlikely to change the action.

        It is asked only under the default budget, whenever the steps have doubled, so seeds still repeat.
        """
        return False

    def finish(self, deadline: float) -> None:
        """End the search."""

    def amend(self, summary: RootSummary) -> None:
        """Change what the result says."""

    def reseed(self) -> None:
        """Draw anew what `prepare` drew, after the adapter has been reseeded."""

    def forget(self) -> None:
        """Drop what it has learned."""
