"""Playing macro-actions. Depth is still counted in steps, so a tree's edges differ in length."""

from mctsplan.model.port import GOING, TERMINATED, invoke, is_legal
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import NONE, Search
from mctsplan.search.follow import play, take_step
from mctsplan.search.tree import add_node, present_key


@kernel
def follow(search: Search) -> None:
    port, walk, progress = search.port, search.walk, search.progress
    index = walk.path[walk.depth].edge
    edge, walk.leaf = search.tree.edges[index], NONE
    play(search, index)
    if walk.depth == 1:
        note_opening(search)
    while port.status == GOING and carries_on(search, walk.depth):
        if walk.depth >= min(walk.limit, walk.room) or progress.steps >= progress.step_limit:
            return
        walk.path[walk.depth].edge = NONE
        take_step(search)
    if port.status == GOING:
        if edge.child == NONE and walk.depth < search.settings.tree_depth:
            edge.child = add_node(search, 0)
        walk.leaf = edge.child


@inlined
def note_opening(search: Search) -> None:
    opening = search.course.openings[search.port.action]
    if opening.count == 0 and search.port.status != TERMINATED:
        opening.key = present_key(search)
    opening.count += 1
    opening.reward += (search.port.rewards[0] - opening.reward) / opening.count


@kernel
def carries_on(search: Search, depth: int) -> bool:
    """Whether the macro-action whose last step was the port's action has another. If so, set that."""
    port, macros = search.port, search.settings.macros
    if macros.repeat > 1 and (search.course.clock + depth) % macros.repeat:
        return is_legal(port, port.action)
    if macros.continues:
        invoke(port, port.carry_on)
    return macros.continues and port.action != NONE


@kernel
def roll_out(search: Search) -> None:
    """Does what the port's own does, by macro-actions, and counts its steps."""
    port = search.port
    depth = port.start
    while depth < port.stop and port.status == GOING:
        if depth == port.start or not carries_on(search, depth):
            invoke(port, port.draw)
        invoke(port, port.step)
        port.returns[0] += port.weight * port.rewards[0]
        depth, port.weight = depth + 1, port.weight * port.discount
    search.progress.steps += depth - port.start
    port.stop = depth
