"""Improving the best sequence of actions by iterated local search.

Most simulations vary the current sequence, and one that does no worse takes its place. When that stalls on a
sequence that terminates, the best one gets a new ending, however bad, and the search starts again from there.
"""

from mctsplan.model.interface import TERMINATED
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.core.expand import edge_for_vector
from mctsplan.search.core.tree import root_edge
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import DESCENT, REPLAY, RESTART, VARIATION, Sequence
from mctsplan.search.sequences.best import assign
from mctsplan.search.sequences.variation import drop_ending, extend, splice, vary

_DESCENT_SHARE = 0.2
_EARLY_STOP_SHARE = 0.75
"""Where ending the episode pays, the share of simulations given up once they outlast the current one."""
_SMALLEST_SCALE = 0.03
"""Of the actions drawn, as a share of their bounds."""
_LEAST_PATIENCE, _MOST_PATIENCE = 12, 180


@kernel
def write_script(search: Search) -> int:
    """Choose the kind of the next simulation, and script it unless it is a descent."""
    sequences, local = search.sequences, search.local_search
    simulation, rng = search.simulation, search.model.rng
    kind = choose_kind(search)
    local.shared = 0
    # A delicate system survives only small actions, and a sluggish one needs large ones.
    search.model.shrinkage = 1 - _SMALLEST_SCALE ** max(rng.uniform(-1, 1), 0.0)
    if kind == RESTART:
        local.stalled = 0
        local.patience = int(_LEAST_PATIENCE * (_MOST_PATIENCE / _LEAST_PATIENCE) ** rng.random())
        if sequences.current.value < sequences.best.value:
            assign(search, sequences.current, sequences.best)
            local.saved = 0
    elif kind in (DESCENT, VARIATION) and pays_to_end(search) and rng.random() < _EARLY_STOP_SHARE:
        simulation.limit = sequences.current.length

    if kind != DESCENT:
        length = splice(search, 0, 0, sequences.current.length)
        kept = (
            length
            if kind == REPLAY
            else vary(search, length)
            if kind == VARIATION
            else drop_ending(rng, length)
        )
        extend(search, kept)
        if kind != REPLAY:
            local.shared = shared_length(search, length - 1)
    return kind


@kernel
def choose_kind(search: Search) -> int:
    sequences, local = search.sequences, search.local_search
    if not sequences.valued:
        local.stalled, local.patience, local.saved = 0, _LEAST_PATIENCE, 0
        assign(search, sequences.current, sequences.best)
        return REPLAY if sequences.best.length else DESCENT
    local.stalled += 1
    if sequences.best.ends and local.stalled > local.patience:
        return RESTART
    return DESCENT if search.model.rng.random() < _DESCENT_SHARE else VARIATION


@kernel
def pays_to_end(search: Search) -> bool:
    """Whether a sequence that terminates has done better than those that went on to the horizon."""
    sequences = search.sequences
    return sequences.valued and sequences.current.ends and sequences.best.ends and search.progress.bounded


@kernel
def shared_length(search: Search, most: int) -> int:
    """For how many steps, up to `most`, the script follows the current sequence."""
    model, sequence, size = search.model, search.sequences.current, search.model.dimensions
    for depth in range(most):
        if model.script[depth] != sequence.actions[depth]:
            return depth
        for cell in range(depth * size, (depth + 1) * size):
            if model.script_vectors[cell] != sequence.vectors[cell]:
                return depth
    return most


@kernel
def accept_if_as_good(search: Search, value: float) -> bool:
    """Let the simulation just played replace the sequences that it matches; return whether it is the best."""
    sequences, model = search.sequences, search.model
    simulation, current = search.simulation, search.sequences.current
    local, first, ends = search.local_search, not sequences.valued, model.status == TERMINATED
    if not first and search.sequences.kind != RESTART:
        gain = compare(value, ends, simulation.length, current)
        if gain < 0:
            return False
        local.stalled *= gain == 0

    current.length, current.value, current.ends = simulation.length, value, ends
    copy(current.actions, model.script, simulation.length)
    copy(current.vectors, model.script_vectors, simulation.length * model.dimensions)
    sequences.valued, local.saved = True, min(local.saved, local.shared // local.checkpoints.stride)
    best = first or compare(value, ends, simulation.length, sequences.best) >= 0
    if best:
        assign(search, sequences.best, current)
    return best


@kernel
def compare(value: float, ends: bool, length: int, other: Sequence) -> int:
    """1 if better, −1 if worse. An equal value counts as worse only if it ends sooner with no gain."""
    if abs(value - other.value) > 1e-14 * abs(value):
        return 1 if value > other.value else -1
    return -1 if ends and value <= 0 and length < other.length else 0


@kernel
def scripted_edge(search: Search, root: Node, best: bool) -> int:
    """The root's edge for the script's first action. A varied vector gets its own only if it is the best."""
    tree, model = search.tree, search.model
    if not model.dimensions:
        return root_edge(tree, model.script[0])
    if not best:
        return root.first_edge + search.sequences.best_place
    copy(model.vector, model.script_vectors, model.dimensions)
    index = edge_for_vector(search, root)
    if index == NONE:  # at the memory cap the last edge makes way
        index = root.first_edge + root.edge_count - 1
        tree.edges[index].child = NONE
        copy(tree.vectors + index * model.dimensions, model.vector, model.dimensions)
    return index
