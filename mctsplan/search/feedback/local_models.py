"""Fitting linear models to the rollouts around a plan, and solving the linear-quadratic problem they pose.

That problem is to raise the reward while staying near the plan, with each action and feature measured by its
spread among the rollouts. Its solution is a direction in which to change the plan, and feedback that steers
back to it. A direction found this way is well scaled even where the system is unstable.
"""

import math

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.numbers import clear, finite
from mctsplan.search.feedback.riccati import eliminate, read_action, scale_moments, step_back
from mctsplan.search.feedback.scores import has_value_beyond, slope_beyond

_MEMORY = 30
"""About how many rollouts a step's model remembers."""
_PRIOR = 0.3
"""The weight, in rollouts, that draws each step's model towards the model of all steps."""
_NEAR = 1e-3
"""A rollout counts by 1 / (this + its mean square deviation), since linear models hold only near the plan."""
_POOLED_RIDGE = 1e-3
_HELD = 1e6
"""The cost that keeps an action on its bound."""


@kernel
def learn_step(search: Search, depth: int) -> None:
    """Add one of the trial's steps to that step's model."""
    own, local, size = search.feedback, search.feedback.local, search.model.dimensions
    plan, trial, sample = own.plan, own.trial, own.riccati.sample
    features, inputs, width = own.features, own.riccati.inputs, own.riccati.width
    for part in range(size):
        sample[part] = trial.actions[depth * size + part] - plan.actions[depth * size + part]
    for feature in range(features):
        now, then = depth * features + feature, (depth + 1) * features + feature
        sample[size + feature] = finite(trial.features[now] - plan.features[now])
        sample[inputs + feature] = finite(trial.features[then] - plan.features[then]) - sample[size + feature]
    sample[width - 1] = trial.rewards[depth] - plan.rewards[depth]

    distance, fading = 0.0, 1 - 1 / _MEMORY
    for row in range(inputs):
        distance += (sample[row] * local.scales[row]) ** 2 / inputs
    for row in range(inputs):
        sums = local.moments + (depth * inputs + row) * width
        factor = sample[row] / (_NEAR + distance)
        local.squares[row] += factor * sample[row]
        for column in range(width):
            sums[column] = fading * sums[column] + factor * sample[column]


@kernel
def fit(search: Search) -> None:
    """Set the gains and the gradient along the plan."""
    own, local, riccati, model = search.feedback, search.feedback.local, search.feedback.riccati, search.model
    inputs, width, size = riccati.inputs, riccati.width, model.dimensions
    measure_scales(search)
    pool(search)
    clear(riccati.value, inputs * (inputs + 1))
    for feature in range(own.features if has_value_beyond(search, own.plan) else 0):
        row = size + feature
        riccati.value[row * (inputs + 1) + inputs] = finite(slope_beyond(search, feature) / local.scales[row])

    for depth in range(own.plan.length - 1, -1, -1):
        scale_moments(search, local.moments + depth * inputs * width, local.scales, _PRIOR)
        for row in range(inputs):
            for cell in range(row * width + inputs, (row + 1) * width):
                riccati.model[cell] += _PRIOR * local.pooled[cell]
        eliminate(riccati.model, inputs, width, inputs)
        step_back(search, local.costs)
        for part in range(size):
            value, action = riccati.value + part * (inputs + 1), own.plan.actions[depth * size + part]
            is_held = action >= model.high[part] if value[inputs] > 0 else action <= model.low[part]
            value[part] += _HELD * is_held
        eliminate(riccati.value, inputs, inputs + 1, size)
        for cell in range(depth * size, (depth + 1) * size):
            gains = local.gains + cell * own.features
            local.gradient[cell] = read_action(search, local.scales, cell % size, gains)


@kernel
def measure_scales(search: Search) -> None:
    """What no rollout has changed gets a scale of 0, and so plays no part."""
    own, local, model, unit = search.feedback, search.feedback.local, search.model, 0.0
    for part in range(model.dimensions):
        unit += finite(local.squares[part] / (model.high[part] - model.low[part]) ** 2) / model.dimensions
    for row in range(own.riccati.inputs):
        local.scales[row] = finite(math.sqrt(unit / local.squares[row]))
        local.squares[row] *= 0.8
    outputs = local.scales + own.riccati.inputs
    copy(outputs, local.scales + model.dimensions, own.features)
    outputs[own.features] = 1.0


@kernel
def pool(search: Search) -> None:
    local, riccati, length = search.feedback.local, search.feedback.riccati, search.feedback.plan.length
    cells = riccati.inputs * riccati.width
    clear(local.pooled, cells)
    for depth in range(length):
        for cell in range(cells):
            local.pooled[cell] += local.moments[depth * cells + cell]
    scale_moments(search, local.pooled, local.scales, _POOLED_RIDGE * length)
    eliminate(riccati.model, riccati.inputs, riccati.width, riccati.inputs)
    copy(local.pooled, riccati.model, cells)
