"""What the climb changes in the loop's phases."""

from mctsplan.model.port import GOING, load_state, rewind, save_state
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
        rewind(search.port)


@kernel
def back_up(search: Search) -> None:
    tree, walk, root = search.tree, search.walk, search.tree.nodes[search.tree.root]
    backup.back_up(search)
    value = search.port.returns[0]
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
    port, climb = search.port, search.climb
    wanted = search.walk.shared // climb.stride
    reached = min(wanted, climb.saved)
    if reached:
        load_state(port, climb.states + reached * port.state_words)
        port.returns[0], port.weight = climb.returns[reached], climb.weights[reached]
        port.stop, port.luck._state = reached * climb.stride, climb.luck[reached]
        port.status = GOING
    else:
        rewind(port)
    for checkpoint in range(reached + 1, wanted + 1):
        roll_out(search, checkpoint * climb.stride)
        if port.status != GOING or port.stop < checkpoint * climb.stride:
            return
        save_state(port, climb.states + checkpoint * port.state_words, -checkpoint)
        climb.returns[checkpoint], climb.weights[checkpoint] = port.returns[0], port.weight
        climb.saved, climb.luck[checkpoint] = checkpoint, port.luck._state
