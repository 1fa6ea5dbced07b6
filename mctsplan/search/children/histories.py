"""Children by observation: trees of histories, for POMCP, ISMCTS and determinisation."""

from collections.abc import Iterable

import numpy as np

from mctsplan.model.interface import TERMINATED, invoke
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.children.availability import begin, choose
from mctsplan.search.children.by_state import enter, find_outcome
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.follow import play
from mctsplan.search.core.storage import Column
from mctsplan.search.core.tree import present_key
from mctsplan.search.data.core import NONE, Edge
from mctsplan.search.data.hidden import EACH, WORLD, Availability
from mctsplan.search.data.search import Search

_LARGEST = 2.0**62
_AVAILABILITY = np.dtype(Availability)


@kernel
def history_key(key: int, observation: Array[float], size: int) -> int:
    """The key after an observation. Fractions count in single precision, as a Box may hand them back."""
    for part in range(size):
        value = min(max(observation[part], -_LARGEST), _LARGEST)
        if value != int(value):
            value = float(np.float32(value))
        key = mix(key ^ int(value))
        if value != int(value):
            key = mix(key ^ int((value - int(value)) * _LARGEST))
    return key


@kernel
def follow(search: Search) -> None:
    index = search.simulation.path[search.simulation.depth].edge
    play(search, index)
    enter_observed(search, search.tree.edges[index])


@kernel
def enter_observed(search: Search, edge: Edge) -> None:
    """Go to the node of what is observed after the step just taken."""
    key = 0 if search.model.status == TERMINATED else key_after(search, edge)
    found = find_outcome(search, edge, key, False)
    enter(search, found)
    if found != NONE:
        search.tree.outcomes[found].weight += 1


@inlined
def key_after(search: Search, edge: Edge) -> int:
    model, view, keys = search.model, search.settings.hidden.viewpoint, search.histories.keys
    if view == WORLD:
        return mix(keys[0] ^ present_key(search))
    node, observation = search.tree.nodes[search.simulation.leaf], model.observation
    size = model.observation_size
    model.viewer = model.player if view == EACH else model.root_player
    invoke(model, model.observe)
    if view != EACH:
        return history_key(mix(node.key ^ edge.action) ^ model.player, observation, size)
    keys[node.player] = mix(keys[node.player] ^ edge.action)
    keys[model.player] = history_key(keys[model.player], observation, size)
    return keys[model.player]


@entry
def _set_hooks(search: Search) -> None:
    hooks = search.hooks
    hooks.begin, hooks.follow = address_of(begin, search), address_of(follow, search)
    if search.model.action_count:
        hooks.choose = address_of(choose, search)


class HistoryTree(Extension):
    """A node for each history of actions and observations, and a newly sampled state for each simulation."""

    set_hooks = _set_hooks

    def allocate(self) -> None:
        model, histories = self.search.model, self.search.histories
        self.buffers.provide(histories, "keys", model.players, np.int64)
        self.buffers.provide(histories, "stamps", model.action_count, np.int64)

    def columns(self) -> Iterable[Column]:
        return [Column("edge", "histories.availability", _AVAILABILITY, initial=0)]
