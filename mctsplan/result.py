"""What a search returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.tables import aligned

_PRINTED_ACTIONS = 10


@dataclass(frozen=True, eq=False)
class Branch:
    """An action in the tree, with the actions that were tried after it."""

    action: Any
    player: int
    visits: int
    value: float
    """For the player who takes the action."""
    outcome: int
    """Which chance outcome of the action above it is played after, counted from 0."""
    probability: float
    """Of that outcome."""
    children: tuple["Branch", ...] = field(repr=False)


class Leader(NamedTuple):
    """The best action after this many simulations. `place` is its index in `SearchResult.actions`."""

    simulations: int
    place: int
    value: float


@dataclass(frozen=True, eq=False)
class Tree:
    """The size of the search tree, and a copy of its most visited part that later searches do not change."""

    nodes: int
    edges: int
    """Actions, and the outcomes of actions."""
    depth: int
    nbytes: int
    _grow: Callable[[], tuple[Branch, ...]] = field(repr=False)

    @cached_property
    def branches(self) -> tuple[Branch, ...]:
        """The root's actions, in the order of `SearchResult.actions`."""
        return self._grow()


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SearchResult:
    """The action that one search chose, the statistics at its root, and what the search cost."""

    action: Any
    """The action to play, in the action space's own form."""
    value: float
    """Its estimated return, for the player to move."""
    proven: str | None
    """Where a solver has shown what best play gives the player to move: "win", "draw" or "loss"."""
    actions: tuple[Any, ...]
    """The legal actions or, where they are vectors, those that were tried."""
    visits: NDArray[np.int64]
    """For each action, those kept from earlier searches included."""
    q_values: NDArray[np.float64]
    """For each action; NaN where it was never tried."""
    policy: NDArray[np.float64]
    """A probability for each action: its share of the visits, or `gumbel`'s improved policy.

    Where visits do not decide the action, as after a proof, it is 1 for the action to play.
    """
    principal_variation: tuple[Any, ...]
    simulations: int
    steps: int
    seconds: float
    stop_reason: str
    """The budget's limit that was reached; or "settled", "agreed", "optimal", "exhausted", "memory", "depth"
    or "no search".
    """
    algorithm: str
    """What ran, as text that `Planner` accepts."""
    simulator: str
    """How the problem was simulated."""
    foresight: bool
    """Whether the search was shown the environment's future random numbers."""
    saw_hidden_state: bool
    """Whether the search saw parts of the world's present state that observations omit."""
    history: tuple[Leader, ...]
    tree: Tree

    def __repr__(self) -> str:
        order = np.argsort(-self.visits, kind="stable")[:_PRINTED_ACTIONS]
        rows = [("action", "visits", "value")]
        rows += [
            (label(self.actions[at]), f"{self.visits[at]:,}", _number(self.q_values[at])) for at in order
        ]
        remarks = f", a proven {self.proven}" * bool(self.proven) + " (with foresight)" * self.foresight
        remarks += " (saw hidden state)" * self.saw_hidden_state
        lines = [
            f"action {label(self.action)}, value {_number(self.value)}{remarks}",
            f"{self.algorithm}: {self.simulations:,} simulations, {self.steps:,} steps, {self.seconds:.3g} s",
            *aligned(rows, right=range(3)),
        ]
        if len(self.actions) > len(order):
            lines.append(f"... and {len(self.actions) - len(order):,} more")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SolveResult:
    """The best sequence of actions that `solve` found."""

    solution: Any
    """What the model's `solution` made of the actions, such as a checked schedule; or None."""
    actions: tuple[int, ...]
    value: float
    """Their return. Where the model minimises a cost, it is minus that cost."""
    optimal: bool
    """Whether it is proven that nothing earns more."""
    history: tuple[tuple[float, float], ...]
    """The seconds and the value at each improvement."""
    simulations: int
    steps: int
    seconds: float
    stop_reason: str
    """The budget's limit that was reached; or "optimal", or "interrupted"."""
    algorithm: str

    def __repr__(self) -> str:
        found = self.solution
        if found is None:
            found = f"value {self.value:.10g} in {len(self.actions):,} actions"
        cost = f"{self.simulations:,} simulations, {self.steps:,} steps, {self.seconds:.3g} s"
        return f"{found}\n{self.algorithm}: {cost}{', proven optimal' * self.optimal}"


def advantages(saw_hidden_state: bool | None, foresight: bool | None) -> str:
    """Name the information that a search had and an agent does not, for reports. Empty if there is none."""
    return ", ".join(["saw hidden state"] * bool(saw_hidden_state) + ["with foresight"] * bool(foresight))


def label(action: Any) -> str:
    """An action in a few characters."""
    if isinstance(action, np.ndarray):
        return np.array2string(action.ravel(), precision=2, suppress_small=True, threshold=6, edgeitems=2)
    if isinstance(action, dict):
        return "{" + ", ".join(f"{name}: {label(part)}" for name, part in action.items()) + "}"
    return f"({', '.join(map(label, action))})" if isinstance(action, tuple) else str(action)


def _number(value: float) -> str:
    return "-" if math.isnan(value) else f"{round(value, 12) + 0.0:.4g}"


def scaled(result: SearchResult, factor: float) -> SearchResult:
    """The same result, with every value multiplied."""

    def scale(branches: tuple[Branch, ...]) -> tuple[Branch, ...]:
        return tuple(replace(one, value=one.value * factor, children=scale(one.children)) for one in branches)

    return replace(
        result,
        value=result.value * factor,
        q_values=result.q_values * factor,
        history=tuple(leader._replace(value=leader.value * factor) for leader in result.history),
        tree=replace(result.tree, _grow=partial(tuple, scale(result.tree.branches))),
    )
