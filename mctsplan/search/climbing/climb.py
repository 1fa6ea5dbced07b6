"""Keeping the best sequence of actions, and improving it by iterated local search.

Most simulations vary the current sequence, and one that does no worse takes its place. When that stalls on a
sequence that terminates, the best one gets a new ending, however bad, and the climb starts again from there.
"""

from mctsplan.model.interface import TERMINATED
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.climbing.variation import drop_ending, extend, splice, vary
from mctsplan.search.data import DESCENT, NONE, REPLAY, RESTART, VARIATION, Node, Search, Tree
from mctsplan.search.expand import find_vector
from mctsplan.search.single.data import Sequence
from mctsplan.search.tree import append_edge, try_edge

_DESCENT_SHARE = 0.2
_HURRIED_SHARE = 0.75
"""Where ending the episode pays, the share of simulations that are given up once they are later."""
_GENTLEST = 0.03
_LEAST_PATIENCE, _MOST_PATIENCE = 12, 180


@kernel
def write_script(search: Search) -> int:
    """Choose the kind of the next simulation, and script it unless it is a descent."""
    climb, walk, rng = search.climb, search.walk, search.model.rng
    kind = choose_kind(search)
    walk.shared = 0
    # A delicate system survives only small actions, and a sluggish one needs large ones.
    search.model.shrinkage = 1 - _GENTLEST ** max(rng.uniform(-1, 1), 0.0)
    if kind == RESTART:
        climb.stalled = 0
        climb.patience = int(_LEAST_PATIENCE * (_MOST_PATIENCE / _LEAST_PATIENCE) ** rng.random())
        if climb.current.value < climb.best.value:
            assign(search, climb.current, climb.best)
            climb.saved = 0
    elif kind in (DESCENT, VARIATION) and pays_to_end(search) and rng.random() < _HURRIED_SHARE:
        walk.limit = climb.current.length

    if kind != DESCENT:
        length = splice(search, 0, 0, climb.current.length)
        kept = (
            length
            if kind == REPLAY
            else vary(search, length)
            if kind == VARIATION
            else drop_ending(rng, length)
        )
        extend(search, kept)
        if kind != REPLAY:
            walk.shared = shared_length(search, length - 1)
    return kind


@kernel
def choose_kind(search: Search) -> int:
    climb = search.climb
    if not climb.valued:
        climb.stalled, climb.patience, climb.saved = 0, _LEAST_PATIENCE, 0
        assign(search, climb.current, climb.best)
        return REPLAY if climb.best.length else DESCENT
    climb.stalled += 1
    if climb.best.ends and climb.stalled > climb.patience:
        return RESTART
    return DESCENT if search.model.rng.random() < _DESCENT_SHARE else VARIATION


@kernel
def pays_to_end(search: Search) -> bool:
    """Whether a sequence that terminates has done better than those that went on to the horizon."""
    climb = search.climb
    return climb.valued and climb.current.ends and climb.best.ends and search.progress.bounded


@kernel
def assign(search: Search, target: Sequence, source: Sequence) -> None:
    target.length, target.value, target.ends = source.length, source.value, source.ends
    copy(target.actions, source.actions, source.length)
    copy(target.vectors, source.vectors, source.length * search.model.dimensions)


@kernel
def shared_length(search: Search, most: int) -> int:
    """For how many steps, up to `most`, the script follows the current sequence."""
    model, sequence, size = search.model, search.climb.current, search.model.dimensions
    for depth in range(most):
        if model.script[depth] != sequence.actions[depth]:
            return depth
        for cell in range(depth * size, (depth + 1) * size):
            if model.script_vectors[cell] != sequence.vectors[cell]:
                return depth
    return most


@kernel
def judge(search: Search, value: float) -> bool:
    """Let the simulation just played replace the sequences that it matches; return whether it is the best."""
    climb, model, walk, current = search.climb, search.model, search.walk, search.climb.current
    first, ends = not climb.valued, model.status == TERMINATED
    if not first and walk.kind != RESTART:
        gain = compare(value, ends, walk.length, current)
        if gain < 0:
            return False
        climb.stalled *= gain == 0

    current.length, current.value, current.ends = walk.length, value, ends
    copy(current.actions, model.script, walk.length)
    copy(current.vectors, model.script_vectors, walk.length * model.dimensions)
    climb.valued, climb.saved = True, min(climb.saved, walk.shared // climb.stride)
    best = first or compare(value, ends, walk.length, climb.best) >= 0
    if best:
        assign(search, climb.best, current)
    return best


@kernel
def compare(value: float, ends: bool, length: int, other: Sequence) -> int:
    """1 if better, −1 if worse. Equals drift across a plateau, but not into an earlier, barren end."""
    if abs(value - other.value) > 1e-14 * abs(value):
        return 1 if value > other.value else -1
    return -1 if ends and value <= 0 and length < other.length else 0


@kernel
def root_edge(tree: Tree, root: Node, action: int) -> int:
    """The root's edge for a listed action, which counts as tried from now on."""
    index, last = root.first_edge, root.first_edge + root.edge_count - 1
    while index < last and tree.edges[index].action != action:
        index += 1
    return index if index < root.first_edge + root.tried else try_edge(tree, root, index)


@kernel
def scripted_edge(search: Search, root: Node, best: bool) -> int:
    """The root's edge for the script's first action. A varied vector gets its own only if it is the best."""
    tree, model = search.tree, search.model
    if not model.dimensions:
        return root_edge(tree, root, model.script[0])
    if not best:
        return root.first_edge + search.climb.edge
    copy(model.vector, model.script_vectors, model.dimensions)
    index = find_vector(search, root)
    if index == NONE:
        index = append_edge(search, root)
    if index == NONE:  # at the memory cap the last edge makes way
        index = root.first_edge + root.edge_count - 1
        tree.edges[index].child = NONE
    copy(tree.vectors + index * model.dimensions, model.vector, model.dimensions)
    return index
