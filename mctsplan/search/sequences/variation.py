"""The ways to vary a sequence of actions. Each writes the script."""

import math

from mctsplan.model.interface import ASK, HOLD, WHOLE, ModelInterface, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.native.random import Random
from mctsplan.search.core.script import draw_script
from mctsplan.search.data.search import Search


@kernel
def any_scale(rng: Random, most: int) -> int:
    """A number from 1 to `most`, each order of magnitude equally likely."""
    return min(int((most + 1.0) ** rng.random()), most)


@kernel
def any_place(rng: Random, length: int, near_start: float) -> int:
    """A place in a sequence: with this probability one near its start, else any."""
    return any_scale(rng, length) - 1 if rng.random() < near_start else rng.integers(length)


@kernel
def splice(search: Search, target: int, source: int, count: int) -> int:
    """Copy a stretch of the current sequence into the script; return where it ends there."""
    model, sequence, size = search.model, search.sequences.current, search.model.dimensions
    count = max(min(count, search.simulation.limit - target), 0)
    copy(model.script + target, sequence.actions + source, count)
    copy(model.script_vectors + target * size, sequence.vectors + source * size, count * size)
    return target + count


@kernel
def extend(search: Search, start: int) -> None:
    """Script the rest of the simulation: afresh, or by repeating what came just before."""
    model = search.model
    if start > 1 and model.rng.random() < 0.2:
        period = any_scale(model.rng, start)
        for depth in range(start, search.simulation.limit):
            model.script[depth] = ASK - period
    else:
        draw_script(search, start, search.simulation.limit)


@kernel
def drop_ending(rng: Random, length: int) -> int:
    return length - 1 - any_place(rng, length, 0.6)


@kernel
def vary(search: Search, length: int) -> int:
    """Change the script, a copy of the current sequence, in one random way; return its new length."""
    model, rng = search.model, search.model.rng
    if model.dimensions and not model.proposes and rng.random() < 0.5:
        add_wave(model, length)
        return length
    way = rng.random()
    if way < 0.45:
        return drop_ending(rng, length)
    start = any_place(rng, length, 0.3)
    span = any_scale(rng, max((length - start) // 4, 1))
    if way < 0.57:  # leave a stretch out
        return splice(search, start, start + span, length - start - span)
    if way < 0.69:  # swap it with the next
        other = min(any_scale(rng, span), length - start - span)
        splice(search, splice(search, start, start + span, other), start, span)
    elif way < 0.73:  # play it twice
        return splice(search, start + span, start, length - start)
    elif way < 0.81:  # copy another over it
        shift = any_scale(rng, length) * (1 if rng.random() < 0.5 else -1)
        splice(search, start, min(max(start + shift, 0), length - span), span)
    else:  # hold a new action, in its place or before it
        if way < 0.85:
            length = splice(search, start + span, start, length - start)
        for depth in range(start, start + span):
            model.script[depth] = ASK if depth == start else HOLD
    return length


@kernel
def add_wave(model: ModelInterface, length: int) -> None:
    """Add a smooth wave to a stretch of vectors, or draw it towards the middle of the bounds."""
    rng = model.rng
    centre, width = any_place(rng, length, 0.3), any_scale(rng, length)
    size, shrink = 0.5 * 0.05 ** rng.random(), rng.random() < 0.15
    order = 0 if shrink else max(rng.integers(4) - 1, 0)
    first = rng.integers(model.dimensions)
    parts = range(first, first + 1) if rng.random() < 0.5 else range(model.dimensions)
    for part in parts:
        low, high = model.low[part], model.high[part]
        push = rng.normal() * size * (high - low)
        if model.precision[part] == WHOLE and rng.random() * len(parts) < 1.5:
            push += math.copysign(1.0, push)  # less than 1 would round to nothing
        for depth in range(max(centre - width + 1, 0), min(centre + width, length)):
            cell = depth * model.dimensions + part
            value = model.script_vectors[cell]
            change = 2 * size * ((low + high) / 2 - value) if shrink else push
            model.script_vectors[cell] = snap(
                model, part, value + change * wave(order, (depth - centre) / width)
            )


@kernel
def wave(order: int, x: float) -> float:
    """On (−1, 1). As a force, order 1 leaves the later velocity as it was, and order 2 the position too."""
    if order == 0:
        return 1 - abs(x)
    return math.sin(math.pi * x) if order == 1 else (math.cos(math.pi * x) + math.cos(2 * math.pi * x)) / 2
