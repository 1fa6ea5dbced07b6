"""What a graph changes in the loop's phases."""

from mctsplan.model.interface import rewind
from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.backup import add_step, widen_range
from mctsplan.search.data import NONE, Search
from mctsplan.search.expand import expand
from mctsplan.search.graph.bellman import NEARLY_NOTHING, count_lost, refresh, select_in_graph, weigh_outcomes

_SHORTEST_WALK = 8


@entry
def fill_slots(search: Search) -> None:
    slots = search.slots
    slots.begin, slots.choose = address_of(begin, search), address_of(choose, search)
    slots.examine, slots.back_up = address_of(count_step, search), address_of(back_up, search)


@kernel
def begin(search: Search) -> None:
    """Lengths fall off as 1/length: many walks sample what is near, and a few go far."""
    walk, settings, rng = search.walk, search.settings, search.model.rng
    walk.seeking, walk.rollout_steps = rng.random() < 0.5, 0
    if not (settings.estimates or (walk.seeking and settings.deterministic)):
        walk.limit = min(walk.limit, int(_SHORTEST_WALK / (1.0 - rng.random())))
    rewind(search.model)


@kernel
def choose(search: Search) -> None:
    walk, node = search.walk, search.tree.nodes[search.walk.leaf]
    walk.edge = expand(search, node)
    if walk.edge == NONE:
        walk.edge = select_in_graph(search, walk.leaf, node)


@kernel
def count_step(search: Search) -> None:
    """Visits count at once, so that a walk cannot go round a cycle for ever."""
    walk, step = search.walk, search.walk.path[search.walk.depth - 1]
    edge = search.tree.edges[step.edge]
    search.tree.nodes[step.node].visits += 1
    edge.visits += 1
    if walk.lost and edge.squares == 0:
        edge.squares = NEARLY_NOTHING
    weigh_outcomes(search, edge)
    is_unknown = walk.added > 0 or walk.lost  # the graph values any other state
    walk.rollout_steps = search.settings.rollout_steps if search.settings.estimates and is_unknown else 0


@kernel
def back_up(search: Search) -> None:
    """A new leaf keeps its evaluation, which stands for its actions until they are tried."""
    tree, model, walk = search.tree, search.model, search.walk
    if search.settings.estimates and walk.added and walk.leaf != NONE:
        copy(tree.estimates + walk.leaf * model.players, model.returns, model.players)
        copy(tree.values + walk.leaf * model.players, model.returns, model.players)
    for depth in range(walk.depth - 1, -1, -1):
        step = walk.path[depth]
        add_step(model, model.returns, walk.rewards + depth * model.players)
        if walk.lost and depth == walk.depth - 1:
            count_lost(search, tree.edges[step.edge], model.returns[tree.nodes[step.node].player])
        refresh(search, step.node)
    widen_range(search, model.returns)
