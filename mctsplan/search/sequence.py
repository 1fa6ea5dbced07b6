"""The best sequence: replaying it, varying it, and deciding whether a simulation has beaten it."""

from mctsplan.model.port import ASK, HOLD, TERMINATED, Port, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.native.random import Random
from mctsplan.search.data import CONFIRMATION, DESCENT, NONE, REPLAY, VARIATION, Node, Search
from mctsplan.search.expand import find_vector
from mctsplan.search.script import improvise
from mctsplan.search.tree import append_edge, try_edge

_REPLAY_SHARE = 0.1
"""Under noise, the share of simulations that measure the best sequence again."""


@kernel
def write_script(search: Search) -> int:
    """Choose the kind of the next simulation, and script it unless it is a descent."""
    sequence, rng, limit = search.sequence, search.port.rng, search.walk.limit
    if sequence.challenged:
        improvise(search, search.walk.length, limit)
        return CONFIRMATION
    if sequence.length == 0 or (sequence.trials > 0 and rng.random() >= search.settings.refine):
        return DESCENT
    length = min(sequence.length, limit)
    splice(search, 0, 0, length)
    if sequence.trials == 0 or (not search.settings.deterministic and rng.random() < _REPLAY_SHARE):
        improvise(search, length, limit)
        return REPLAY
    improvise(search, vary(search, length), limit)
    return VARIATION


@kernel
def splice(search: Search, target: int, source: int, count: int) -> int:
    """Copy a stretch of the best sequence into the script; return where it ends there."""
    port, sequence, size = search.port, search.sequence, search.port.dimensions
    count = max(min(count, search.walk.limit - target), 0)
    copy(port.script + target, sequence.actions + source, count)
    copy(port.script_vectors + target * size, sequence.vectors + source * size, count * size)
    return target + count


@kernel
def any_scale(rng: Random, most: int) -> int:
    """A number from 1 to `most`, each order of magnitude equally likely."""
    return min(int((most + 1.0) ** rng.random()), most)


@kernel
def vary(search: Search, length: int) -> int:
    """Change the script, a copy of the best sequence, in one random way; return its new length."""
    port, rng = search.port, search.port.rng
    if port.dimensions and not port.proposes and rng.random() < 0.5:
        nudge(port, length)
        return length
    way = rng.random()
    if way < 0.3:  # a new ending
        return length - any_scale(rng, length)
    start = any_scale(rng, length) - 1 if rng.random() < 0.5 else rng.integers(length)
    span = any_scale(rng, max((length - start) // 4, 1))
    if way < 0.45:  # leave a stretch out
        return splice(search, start, start + span, length - start - span)
    if way < 0.6:  # swap two neighbouring stretches
        other = min(any_scale(rng, span), length - start - span)
        splice(search, splice(search, start, start + span, other), start, span)
        return length
    if way < 0.7:  # put a stretch in
        length = splice(search, start + span, start, length - start)
    port.script[start] = ASK
    for depth in range(start + 1, start + span):
        port.script[depth] = HOLD
    return length


@kernel
def nudge(port: Port, length: int) -> None:
    """Add a smooth bump to a stretch of vectors, or draw it towards the middle of the bounds."""
    rng = port.rng
    centre = any_scale(rng, length) - 1 if rng.random() < 0.5 else rng.integers(length)
    width = any_scale(rng, length)
    size, shrink = 0.5 * 0.05 ** rng.random(), rng.random() < 0.15
    for part in range(port.dimensions):
        low, high = port.low[part], port.high[part]
        push = rng.normal() * size * (high - low)
        for depth in range(max(centre - width + 1, 0), min(centre + width, length)):
            cell = depth * port.dimensions + part
            value, height = port.script_vectors[cell], 1 - abs(depth - centre) / width
            change = 2 * size * ((low + high) / 2 - value) if shrink else push
            port.script_vectors[cell] = snap(port, part, value + height * change)


@kernel
def judge(search: Search, value: float) -> bool:
    """Weigh the simulation just played against the best sequence; return whether it takes its place."""
    sequence, port, walk = search.sequence, search.port, search.walk
    sequence.challenged = False
    if walk.kind == REPLAY and sequence.trials:
        sequence.trials += 1
        sequence.value += (value - sequence.value) / sequence.trials
        return False
    if sequence.trials:
        # Equals replace it, so that it drifts across a plateau, but never to an end that gains nothing.
        dead_end = port.status == TERMINATED and walk.length < sequence.length and value <= 0
        rounding = 1e-14 * abs(value)
        if value < sequence.value + (rounding if dead_end else -rounding) or (
            dead_end and value == sequence.value
        ):
            return False
        if not search.settings.deterministic and walk.kind != CONFIRMATION:
            sequence.challenged = value > sequence.value + rounding
            return False
    sequence.length, sequence.value, sequence.trials = walk.length, value, 1
    copy(sequence.actions, port.script, walk.length)
    copy(sequence.vectors, port.script_vectors, walk.length * port.dimensions)
    return True


@kernel
def scripted_edge(search: Search, root: Node, adopted: bool) -> int:
    """The root's edge for the script's first action. A variation of a vector gets its own only if adopted."""
    tree, port = search.tree, search.port
    if not port.dimensions:
        index, last = root.first_edge, root.first_edge + root.edge_count - 1
        while index < last and tree.edges[index].action != port.script[0]:
            index += 1
        return index if index < root.first_edge + root.tried else try_edge(tree, root, index)
    if not adopted:
        return root.first_edge + search.sequence.edge
    copy(port.vector, port.script_vectors, port.dimensions)
    index = find_vector(search, root)
    if index == NONE:
        index = append_edge(search, root)
    if index == NONE:  # at the memory cap the old best action makes way
        index = root.first_edge + search.sequence.edge
        tree.edges[index].child = NONE
    copy(tree.vectors + index * port.dimensions, port.vector, port.dimensions)
    return index
