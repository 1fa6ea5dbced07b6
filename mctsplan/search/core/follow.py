"""Following an edge: playing its action, and finding or adding the node that it leads to."""

from mctsplan.model.interface import GIVEN, TERMINATED, invoke
from mctsplan.native.intrinsics import call, copy
from mctsplan.native.jit import inlined
from mctsplan.search.core.tree import node_for, present_key
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search


@inlined
def follow(search: Search, index: int) -> None:
    """Add an edge to the path. The leaf becomes the node reached, or NONE where the tree or episode ends."""
    simulation, edge = search.simulation, search.tree.edges[index]
    step = simulation.path[simulation.depth]
    step.node, step.edge = simulation.leaf, index
    if search.hooks.follow:
        call(search.hooks.follow, search)
        return
    play(search, index)
    if search.model.status == TERMINATED:
        simulation.leaf = NONE
        return
    if edge.child == NONE and edge.visits >= search.settings.expand_after:
        edge.child = node_for(search, present_key(search))
    simulation.leaf = edge.child


@inlined
def play(search: Search, index: int) -> None:
    model = search.model
    model.action = search.tree.edges[index].action
    if model.dimensions:
        copy(model.vector, search.tree.vectors + index * model.dimensions, model.dimensions)
    take_step(search)


@inlined
def take_step(search: Search) -> None:
    """Play the model's action, as the path's next."""
    model, simulation, depth = search.model, search.simulation, search.simulation.depth
    invoke(model, model.step)
    search.progress.steps += 1
    if model.scripted:
        model.script[depth] = GIVEN if model.dimensions else model.action
        copy(model.script_vectors + depth * model.dimensions, model.vector, model.dimensions)
    rewards = simulation.rewards + depth * model.players
    for player in range(model.players):
        rewards[player] = model.rewards[player]
    simulation.depth = depth + 1
