"""The changes to the plan that a round tries. Each is an offset for every part of every action."""

import math

from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array
from mctsplan.search.data.feedback import ASCEND, AVERAGE, PRACTISE, RACE, REGULATE, SAMPLE
from mctsplan.search.data.populations import Noise
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.numbers import clear, finite
from mctsplan.search.feedback.regulator import design
from mctsplan.search.populations.noise import draw_noise

_LARGEST, _SMALLEST = 0.4, 0.05
"""Deviations of smooth noise, as shares of an action's range. A calm plan gets finer noise too."""
_MOST_ON_POLICY, _LEAST_ALONE, _LEAST_STEERING = 0.26, 0.09, 0.025
"""Deviations of the noise on the policy: the most, and the least where it plays alone or steers the plan."""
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
    offsets = offsets_of(search, own.done if own.phase == SAMPLE else own.size)
    clear(offsets, cells)
    own.follows_plan = own.phase not in (REGULATE, RACE)
    if own.phase == AVERAGE:
        average_best(search, offsets)
    elif own.phase == ASCEND:
        ascend(search, offsets)
    elif own.phase == SAMPLE and own.done % 2:
        for cell in range(cells):
            offsets[cell] = -offsets_of(search, own.done - 1)[cell]
    elif own.phase == SAMPLE and own.is_new:
        shift(search, offsets)
    elif own.phase == SAMPLE:
        perturb(search, offsets)
    elif own.phase == PRACTISE:
        vary_policy(search, offsets)
    elif own.phase == REGULATE:
        add_noise(search, offsets, own.rough, design(search))
    return offsets


@kernel
def shift(search: Search, offsets: Array[float]) -> None:
    """Move each part by the same amount at all steps, since the middle of its bounds may be far off."""
    own, size = search.feedback, search.model.dimensions
    for part in range(size):
        share = (
            (own.done // 2 + search.model.rng.random())
            / own.size
            * (1 if search.model.rng.random() < 0.5 else -1)
        )
        for depth in range(own.start, search.settings.horizon):
            offsets[depth * size + part] = share * range_of(search, part)


@kernel
def perturb(search: Search, offsets: Array[float]) -> None:
    """Smooth noise of any size finds new manoeuvres. Many joints do better with noise like the plan's."""
    own, rng = search.feedback, search.model.rng
    if rng.random() < 1 / search.model.dimensions:
        least = min(roughness(search) / 2, _SMALLEST)
        add_noise(search, offsets, own.smooth, _LARGEST * (least / _LARGEST) ** rng.random())
    else:
        add_noise(search, offsets, own.rough, roughness(search) * 3 ** -rng.random())


@kernel
def vary_policy(search: Search, offsets: Array[float]) -> None:
    """The policy plays by itself, at first without noise, or it steers a changed plan."""
    own, rng = search.feedback, search.model.rng
    own.follows_plan = own.done % 2 == 1
    if own.done:
        least = _LEAST_STEERING if own.follows_plan else _LEAST_ALONE
        add_noise(search, offsets, own.rough, _MOST_ON_POLICY * (least / _MOST_ON_POLICY) ** rng.random())


@kernel
def add_noise(search: Search, offsets: Array[float], noise: Noise, scale: float) -> None:
    size = search.model.dimensions
    for part in range(size):
        draw_noise(noise, search.model.rng)
        for depth in range(search.feedback.start, search.settings.horizon):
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
    """Follow the gradient for `stride`."""
    own, size, squares = search.feedback, search.model.dimensions, 0.0
    cells, gradient = own.plan.length * size, own.local.gradient
    for cell in range(cells):
        squares += finite(gradient[cell] / range_of(search, cell)) ** 2
    for cell in range(cells):
        offsets[cell] = finite(own.stride * gradient[cell] / math.sqrt(squares / cells))
