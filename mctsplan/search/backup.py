"""Backup: carrying a simulation's returns up its path."""

import math

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.interface import ModelInterface
from mctsplan.native.jit import inlined
from mctsplan.native.structs import Array
from mctsplan.search.data import BEST, Edge, Node, Search
from mctsplan.search.follow import NOT_FINITE


@inlined
def back_up(search: Search) -> None:
    tree, model, walk, returns = search.tree, search.model, search.walk, search.model.returns
    for depth in range(walk.depth - 1, -1, -1):
        add_step(model, returns, walk.rewards + depth * model.players)
        node = tree.nodes[walk.path[depth].node]
        count(node, tree.edges[walk.path[depth].edge], returns[node.player], search.settings.backup)
    widen_range(search, returns)


@inlined
def add_step(model: ModelInterface, returns: Array[float], rewards: Array[float]) -> None:
    """Turn the returns from after a step into those from before it."""
    for player in range(model.players):
        returns[player] = rewards[player] + model.discount * returns[player]


@inlined
def count(node: Node, edge: Edge, value: float, backup: int) -> None:
    node.visits += 1
    edge.visits += 1
    share, surprise = 1 / edge.visits, value - edge.value
    if edge.radius > 0:  # a closed edge stays closed
        edge.radius = np.sqrt(np.float32(edge.visits)) * share  # the root need not wait for the division
    if backup == BEST:
        edge.value = value if surprise > 0 or share == 1 else edge.value
    else:
        edge.value += surprise * share
        edge.squares += surprise * (value - edge.value)  # Welford


@inlined
def widen_range(search: Search, returns: Array[float]) -> None:
    """Note returns from the root, by whose range all values are scaled."""
    progress = search.progress
    for player in range(search.model.players):
        if not math.isfinite(returns[player]):
            raise ProblemError(NOT_FINITE)
        progress.low[player] = min(progress.low[player], returns[player])
        progress.high[player] = max(progress.high[player], returns[player])
