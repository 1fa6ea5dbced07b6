"""The changes to the plan that a round tries. Each is an offset for every part of every action."""

import math

from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array
from mctsplan.search.data.feedback import ASCEND, AVERAGE, SAMPLE
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.scores import fails, finite, has_margin
from mctsplan.search.populations.noise import draw_noise

_LARGEST, _SMALLEST, _FINEST = 0.4, 0.05, 0.004
"""Deviations of smooth noise, as shares of an action's range. A plan in danger needs the finest too."""
_WARY = 0.05
_LEAST_ROUGHNESS = 0.02


@kernel
def offsets_of(search: Search, place: int) -> Array[float]:
    return search.feedback.offsets + place * search.settings.horizon * search.model.dimensions


@kernel
def range_of(search: Search, cell: int) -> float:
    part = cell % search.model.dimensions
    return search.model.high[part] - search.model.low[part]


@kernel
def propose(search: Search) -> Array[float]:
    """Random offsets come in opposite pairs, so that curvature cancels out of the fitted slopes."""
    own, cells = search.feedback, search.settings.horizon * search.model.dimensions
    offsets, own.lag = offsets_of(search, own.done if own.phase == SAMPLE else own.size), 0
    for cell in range(cells):
        offsets[cell] = 0.0
    if own.phase == AVERAGE:
        average_best(search, offsets)
    elif own.phase == ASCEND:
        ascend(search, offsets)
    elif own.phase == SAMPLE and own.start and 3 * own.done >= 2 * own.size:
        own.lag = search.model.rng.integers(1, own.start + 1)  # what kept it going before may do so again
    elif own.phase == SAMPLE and own.done % 2:
        for cell in range(cells):
            offsets[cell] = -offsets_of(search, own.done - 1)[cell]
    elif own.phase == SAMPLE:
        perturb(search, offsets)
    return offsets


@kernel
def perturb(search: Search, offsets: Array[float]) -> None:
    """Smooth noise of any size finds new manoeuvres. Many joints do better with noise like the plan's."""
    own, size, rng = search.feedback, search.model.dimensions, search.model.rng
    if has_margin(search) or rng.random() < 1 / size:
        is_wary = fails(search, own.plan) or own.margin.caution + own.margin.inexperience > _WARY
        least = _FINEST if has_margin(search) and is_wary else _SMALLEST
        noise, scale = own.smooth, _LARGEST * (least / _LARGEST) ** rng.random()
    else:
        noise, scale = own.rough, roughness(search) * 3 ** -rng.random()
    for part in range(size):
        draw_noise(noise, rng)
        for depth in range(own.start, own.stop):
            offsets[depth * size + part] = scale * range_of(search, part) * noise.drawn[depth]


@kernel
def roughness(search: Search) -> float:
    """The root mean square change of the plan's actions from step to step, as a share of their ranges."""
    plan, size, squares = search.feedback.plan, search.model.dimensions, 0.0
    cells = (plan.length - 1) * size
    for cell in range(cells):
        squares += finite((plan.actions[cell + size] - plan.actions[cell]) / range_of(search, cell)) ** 2
    return max(math.sqrt(squares / max(cells, 1)), _LEAST_ROUGHNESS)


@kernel
def average_best(search: Search, offsets: Array[float]) -> None:
    """Of the best quarter, with weights that fall linearly by rank."""
    own, count = search.feedback, max(search.feedback.size // 4, 2)
    for rank in range(count):
        best = 0
        for place in range(own.size):
            best = place if own.scores[place] > own.scores[best] else best
        own.scores[best] = -math.inf
        weight, source = (count - rank) / (count * (count + 1) / 2), offsets_of(search, best)
        for cell in range(search.settings.horizon * search.model.dimensions):
            offsets[cell] += weight * source[cell]


@kernel
def ascend(search: Search, offsets: Array[float]) -> None:
    """Follow the gradient for `stride`, measured over the steps before the margin."""
    own, size, squares = search.feedback, search.model.dimensions, 0.0
    cells, gradient = min(own.plan.length, own.margin.start) * size, own.regulator.gradient
    for cell in range(cells):
        squares += finite(gradient[cell] / range_of(search, cell)) ** 2
    for cell in range(own.plan.length * size):
        offsets[cell] = finite(own.stride * gradient[cell] / math.sqrt(squares / cells))
