"""Following an edge to the node of what is observed after it."""

import numpy as np

from mctsplan.model.interface import TERMINATED, invoke
from mctsplan.native.bits import mix
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.data import NONE, Edge, Search
from mctsplan.search.follow import find_outcome, play
from mctsplan.search.hidden.data import EACH, WORLD
from mctsplan.search.tree import present_key

_LARGEST = 2.0**62


@kernel
def history_key(key: int, percept: Array[float], size: int) -> int:
    """The key after an observation. Fractions count in single precision, as a Box may hand them back."""
    for part in range(size):
        value = min(max(percept[part], -_LARGEST), _LARGEST)
        if value != int(value):
            value = float(np.float32(value))
        key = mix(key ^ int(value))
        if value != int(value):
            key = mix(key ^ int((value - int(value)) * _LARGEST))
    return key


@kernel
def follow(search: Search) -> None:
    walk = search.walk
    index = walk.path[walk.depth].edge
    play(search, index)
    walk.leaf = arrive(search, search.tree.edges[index])


@kernel
def arrive(search: Search, edge: Edge) -> int:
    """The node for the step just taken, or NONE."""
    found = find_outcome(search, edge, 0 if search.model.status == TERMINATED else key_after(search, edge))
    if found == NONE:
        return NONE
    outcome = search.tree.outcomes[found]
    outcome.weight += 1
    return max(outcome.child, NONE)


@inlined
def key_after(search: Search, edge: Edge) -> int:
    model, view, keys = search.model, search.settings.hidden.outlook, search.histories.keys
    if view == WORLD:
        return mix(keys[0] ^ present_key(search))
    node = search.tree.nodes[search.walk.leaf]
    model.viewer = model.player if view == EACH else model.root_player
    invoke(model, model.observe)
    if view != EACH:
        return history_key(
            mix(node.key ^ edge.action) ^ model.player, model.observation, model.observation_size
        )
    keys[node.player] = mix(keys[node.player] ^ edge.action)
    keys[model.player] = history_key(keys[model.player], model.observation, model.observation_size)
    return keys[model.player]
