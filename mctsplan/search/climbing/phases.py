"""What the climb changes in the loop's phases."""

from mctsplan.model.interface import GOING, load_state, rewind, save_state
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, kernel
from mctsplan.search import backup
from mctsplan.search.climbing.climb import judge, scripted_edge, write_script
from mctsplan.search.data import BEST, DESCENT, Search
from mctsplan.search.evaluate import roll_out


@entry
def fill_slots(search: Search) -> None:
    slots = search.slots
    slots.begin, slots.resume = address_of(begin, search), address_of(skip_shared_steps, search)
    slots.back_up = address_of(back_up, search)


@kernel
def begin(search: Search) -> None:
    search.walk.kind = write_script(search)
    if search.walk.kind == DESCENT:  # any other starts from a checkpoint
        rewind(search.model)


@kernel
def back_up(search: Search) -> None:
    tree, walk, root = search.tree, search.walk, search.tree.nodes[search.tree.root]
    backup.back_up(search)
    value = search.model.returns[0]
    is_best = judge(search, value)
    if walk.kind == DESCENT:
        index = walk.path[0].edge
    else:
        index = scripted_edge(search, root, is_best)
        backup.count(root, tree.edges[index], value, BEST)
    if is_best:
        search.climb.edge = index - root.first_edge


@kernel
def skip_shared_steps(search: Search) -> None:
    """Start a variation at the last checkpoint that it shares, saving any that are due on the way."""
    model, climb = search.model, search.climb
    wanted = search.walk.shared // climb.stride
    reached = min(wanted, climb.saved)
    if reached:
        load_state(model, climb.states + reached * model.state_words)
        model.returns[0], model.weight = climb.returns[reached], climb.weights[reached]
        model.stop, model.env_rng._state = reached * climb.stride, climb.luck[reached]
        model.status = GOING
    else:
        rewind(model)
    for checkpoint in range(reached + 1, wanted + 1):
        roll_out(search, checkpoint * climb.stride)
        if model.status != GOING or model.stop < checkpoint * climb.stride:
            return
        save_state(model, climb.states + checkpoint * model.state_words, -checkpoint)
        climb.returns[checkpoint], climb.weights[checkpoint] = model.returns[0], model.weight
        climb.saved, climb.luck[checkpoint] = checkpoint, model.env_rng._state
