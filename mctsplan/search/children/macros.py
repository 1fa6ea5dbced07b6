"""Playing macro-actions. Depth is still counted in steps, so a tree's edges differ in length."""

from mctsplan.model.interface import GOING, TERMINATED, invoke, is_legal
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.follow import play, take_step
from mctsplan.search.core.tree import add_node, present_key
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search


@kernel
def follow(search: Search) -> None:
    model, simulation, progress = search.model, search.simulation, search.progress
    index = simulation.path[simulation.depth].edge
    edge, simulation.leaf = search.tree.edges[index], NONE
    play(search, index)
    if simulation.depth == 1:
        note_first_step(search)
    while model.status == GOING and continues(search, simulation.depth):
        if (
            simulation.depth >= min(simulation.limit, simulation.room)
            or progress.steps >= progress.step_limit
        ):
            return
        simulation.path[simulation.depth].edge = NONE
        take_step(search)
    if model.status == GOING:
        if edge.child == NONE and simulation.depth < search.settings.tree_depth:
            edge.child = add_node(search, 0)
        simulation.leaf = edge.child


@inlined
def note_first_step(search: Search) -> None:
    first = search.macros.first_steps[search.model.action]
    if first.count == 0 and search.model.status != TERMINATED:
        first.key = present_key(search)
    first.count += 1
    first.reward += (search.model.rewards[0] - first.reward) / first.count


@kernel
def continues(search: Search, depth: int) -> bool:
    """Whether the macro-action goes on after the model's action. If so, set its next."""
    model, macros = search.model, search.settings.macros
    if macros.repeat > 1 and (search.macros.clock + depth) % macros.repeat:
        return is_legal(model, model.action)
    if macros.continues:
        invoke(model, model.continue_macro)
    return macros.continues and model.action != NONE


@kernel
def roll_out(search: Search) -> None:
    """A rollout of random macro-actions."""
    model = search.model
    depth = model.start
    while depth < model.stop and model.status == GOING:
        if depth == model.start or not continues(search, depth):
            invoke(model, model.draw)
        invoke(model, model.step)
        model.returns[0] += model.weight * model.rewards[0]
        depth, model.weight = depth + 1, model.weight * model.discount
    search.progress.steps += depth - model.start
    model.stop = depth
