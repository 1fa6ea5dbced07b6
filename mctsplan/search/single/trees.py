"""Tree search for the best sequence: plain, with a beam, or nested (Baier and Winands 2012).

The levels of a nested search share one tree. An upper level's descent pins its path; the level below searches
under its leaf for a share of the budget; then that subtree is dropped, and its best return backed up.
"""

import math

from mctsplan.model.interface import GOING
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, kernel
from mctsplan.search.backup import count
from mctsplan.search.data import BY_ACTION, DESCENT, MEAN, NONE, REPLAY, Search
from mctsplan.search.follow import follow
from mctsplan.search.single.beam import narrow_if_due
from mctsplan.search.single.finish import find_ceiling, finish, offer, offer_script
from mctsplan.search.single.play import budget_used, is_open, play_carried, play_out, set_out
from mctsplan.search.single.prune import close_path, hopeless_depth


@kernel
def begin(search: Search) -> None:
    """Go down the pinned path to the active level's root."""
    tree, walk, nest, settings = search.tree, search.walk, search.nest, search.settings
    set_out(search.model)
    walk.kind = REPLAY if search.climb.best.length and not search.climb.valued else DESCENT
    if nest.active == NONE:
        nest.ceiling, nest.top = find_ceiling(search), settings.levels - 1
        nest.exploration, nest.ripeness = settings.exploration, settings.ripeness
        open_level(search, nest.top, 1.0)
    settings.exploration = 0.0 if nest.active else nest.exploration
    settings.ripeness = 0 if nest.active else nest.ripeness
    while walk.depth < nest.levels[nest.active].depth and can_step(search):
        step = walk.path[walk.depth]
        step.node, step.edge = walk.leaf, tree.nodes[walk.leaf].first_edge + nest.pinned[walk.depth]
        walk.leaf = follow(search, step.edge)


@kernel
def can_step(search: Search) -> bool:
    return search.model.status == GOING and search.progress.steps < search.progress.step_limit


@kernel
def conclude(search: Search) -> None:
    model, walk, nest = search.model, search.walk, search.nest
    level, closes = nest.levels[nest.active], search.settings.children == BY_ACTION
    for depth in range(walk.depth):
        model.returns[0] += model.weight * walk.rewards[depth]
        model.weight *= model.discount
    model.stop = walk.depth
    spent = walk.depth if closes and not is_open(search) else NONE
    hopeless = hopeless_depth(search) if closes and model.find_bound and not walk.cut else NONE

    if hopeless != NONE:
        search.progress.simulations += 1
        spent = hopeless
    elif nest.active and walk.added and is_open(search) and search.climb.valued:
        pin_path(search)
        return
    else:
        if walk.kind == REPLAY:
            play_carried(search)
        else:
            play_out(search, 0)
        length = model.stop
        if not finish(search) or walk.cut:
            return
        offer_script(search, level.best, length)
        back_up(search, walk.depth, level.depth, search.climb.current.value)
    review_levels(search, spent != NONE and close_path(search, spent, level.depth))


@kernel
def back_up(search: Search, depth: int, floor: int, total: float) -> None:
    """Count a return from the root along the path between two depths."""
    tree, walk = search.tree, search.walk
    for at in range(depth):
        if at >= floor:
            count(tree.nodes[walk.path[at].node], tree.edges[walk.path[at].edge], total, MEAN)
        total = (total - walk.rewards[at]) / search.model.discount


@kernel
def pin_path(search: Search) -> None:
    walk, nest = search.walk, search.nest
    level = nest.levels[nest.active]
    for depth in range(level.depth, walk.depth):
        nest.pinned[depth] = walk.path[depth].edge - search.tree.nodes[walk.path[depth].node].first_edge
    share = (level.end - level.since) / search.settings.iterations
    open_level(search, nest.active - 1, min(budget_used(search) + share, level.end))


@kernel
def open_level(search: Search, height: int, end: float) -> None:
    level = search.nest.levels[height]
    level.best.length, level.depth, level.narrowed = 0, search.walk.depth, 0
    level.since, level.end = budget_used(search), end
    search.nest.active = height


@kernel
def review_levels(search: Search, spent: bool) -> None:
    """End each level whose tree or share of the budget is spent; else narrow the lowest when that is due."""
    tree, walk, nest = search.tree, search.walk, search.nest
    level = nest.levels[nest.active]
    root = walk.path[level.depth].node if walk.depth > level.depth else walk.leaf
    while nest.active < nest.top and (spent or budget_used(search) >= level.end):
        node, above = tree.nodes[root], nest.levels[nest.active + 1]
        node.edge_count, node.tried, node.visits = 0, 0, 0.0
        if level.best.length:
            back_up(search, level.depth, above.depth, level.best.value)
            offer(search, above.best, level.best)
        spent = spent and level.narrowed == 0 and close_path(search, level.depth, above.depth)
        nest.active, nest.litter, search.progress.full = nest.active + 1, True, False
        level, root = above, walk.path[above.depth].node
    if spent and level.narrowed == 0:
        search.progress.proven = True
    elif spent:
        reopen_root(search)
    elif search.settings.width and nest.active == 0 and level.best.length:
        narrow_if_due(search, level, root)


@kernel
def reopen_root(search: Search) -> None:
    """A beam has reached the end before the budget has: start another."""
    tree = search.tree
    root = tree.nodes[tree.root]
    for index in range(root.first_edge, root.first_edge + root.tried):
        edge = tree.edges[index]
        edge.radius = 1 / math.sqrt(edge.visits)
    search.walk.depth = 0
    open_level(search, search.nest.top, 1.0)


@entry
def fill_slots(search: Search) -> None:
    search.slots.begin, search.slots.conclude = address_of(begin, search), address_of(conclude, search)
