"""Playing macro-actions. Depth is still counted in steps, so a tree's edges differ in length."""

from mctsplan.model.interface import GOING, TERMINATED, invoke, is_legal
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import NONE, Search
from mctsplan.search.follow import play, take_step
from mctsplan.search.tree import add_node, present_key


@kernel
def follow(search: Search) -> None:
    model, walk, progress = search.model, search.walk, search.progress
    index = walk.path[walk.depth].edge
    edge, walk.leaf = search.tree.edges[index], NONE
    play(search, index)
    if walk.depth == 1:
        note_opening(search)
    while model.status == GOING and carries_on(search, walk.depth):
        if walk.depth >= min(walk.limit, walk.room) or progress.steps >= progress.step_limit:
            return
        walk.path[walk.depth].edge = NONE
        take_step(search)
    if model.status == GOING:
        if edge.child == NONE and walk.depth < search.settings.tree_depth:
            edge.child = add_node(search, 0)
        walk.leaf = edge.child


@inlined
def note_opening(search: Search) -> None:
    opening = search.course.openings[search.model.action]
    if opening.count == 0 and search.model.status != TERMINATED:
        opening.key = present_key(search)
    opening.count += 1
    opening.reward += (search.model.rewards[0] - opening.reward) / opening.count


@kernel
def carries_on(search: Search, depth: int) -> bool:
    """Whether the macro-action whose last step was the model's action has another. If so, set that."""
    model, macros = search.model, search.settings.macros
    if macros.repeat > 1 and (search.course.clock + depth) % macros.repeat:
        return is_legal(model, model.action)
    if macros.continues:
        invoke(model, model.continue_macro)
    return macros.continues and model.action != NONE


@kernel
def roll_out(search: Search) -> None:
    """Does what the model's own does, by macro-actions, and counts its steps."""
    model = search.model
    depth = model.start
    while depth < model.stop and model.status == GOING:
        if depth == model.start or not carries_on(search, depth):
            invoke(model, model.draw)
        invoke(model, model.step)
        model.returns[0] += model.weight * model.rewards[0]
        depth, model.weight = depth + 1, model.weight * model.discount
    search.progress.steps += depth - model.start
    model.stop = depth
