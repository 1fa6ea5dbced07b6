"""Fitting linear models to the rollouts around a plan, and solving the linear-quadratic problem they pose.

That problem is to raise the reward while staying near the plan, with each action and feature measured by its
spread among the rollouts. Its solution is a direction in which to change the plan, and feedback that steers
back to it. A direction found this way is well scaled even where the system is unstable.
"""

import math

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.scores import finite, slope_of_straying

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
    own, regulator, size = search.feedback, search.feedback.regulator, search.model.dimensions
    plan, trial, sample = own.plan, own.trial, regulator.sample
    features, inputs, width = regulator.features, regulator.inputs, regulator.width
    for part in range(size):
        sample[part] = trial.actions[depth * size + part] - plan.actions[depth * size + part]
    for feature in range(features):
        now, then = depth * features + feature, (depth + 1) * features + feature
        sample[size + feature] = finite(trial.features[now] - plan.features[now])
        sample[inputs + feature] = finite(trial.features[then] - plan.features[then]) - sample[size + feature]
    sample[width - 1] = own.weights[depth] * (trial.rewards[depth] - plan.rewards[depth])

    distance, fading = 0.0, 1 - 1 / _MEMORY
    for row in range(inputs):
        distance += (sample[row] * regulator.scales[row]) ** 2 / inputs
    for row in range(inputs):
        sums = regulator.moments + (depth * inputs + row) * width
        factor = sample[row] / (_NEAR + distance)
        regulator.squares[row] += factor * sample[row]
        for column in range(width):
            sums[column] = fading * sums[column] + factor * sample[column]


@kernel
def fit(search: Search) -> None:
    """Set the gains and the gradient along the plan, by the Riccati recursion."""
    regulator, length, size = search.feedback.regulator, search.feedback.plan.length, search.model.dimensions
    inputs, width = regulator.inputs, regulator.width
    measure_scales(search)
    for cell in range(inputs * width):
        regulator.pooled[cell] = regulator.local[cell] = 0.0
    for depth in range(length):
        for cell in range(inputs * width):
            regulator.local[cell] += regulator.moments[depth * inputs * width + cell]
    regress(search, regulator.local, _POOLED_RIDGE * length)
    copy(regulator.pooled, regulator.local, inputs * width)

    for cell in range(inputs * (inputs + 1)):
        regulator.value[cell] = 0.0
    for depth in range(length - 1, -1, -1):
        regress(search, regulator.moments + depth * inputs * width, _PRIOR)
        step_back(search, depth)
        for part in range(size):
            solved, cell = regulator.value + part * (inputs + 1), depth * size + part
            regulator.gradient[cell] = finite(solved[inputs] / regulator.scales[part])
            for feature in range(regulator.features):
                gain = -solved[size + feature] * regulator.scales[size + feature] / regulator.scales[part]
                regulator.gains[cell * regulator.features + feature] = finite(gain)


@kernel
def measure_scales(search: Search) -> None:
    """What no rollout has changed gets a scale of 0, and so plays no part."""
    regulator, model, unit = search.feedback.regulator, search.model, 0.0
    for part in range(model.dimensions):
        unit += finite(regulator.squares[part] / (model.high[part] - model.low[part]) ** 2) / model.dimensions
    for row in range(regulator.inputs):
        regulator.scales[row] = finite(math.sqrt(unit / regulator.squares[row]))
        regulator.squares[row] *= 0.8
    outputs = regulator.scales + regulator.inputs
    copy(outputs, regulator.scales + search.model.dimensions, regulator.features)
    outputs[regulator.features] = 1.0


@kernel
def regress(search: Search, moments: Array[float], ridge: float) -> None:
    """Ridge regression towards the pooled model, in scaled units. It ends in `local`'s outputs' columns."""
    regulator = search.feedback.regulator
    inputs, width, scales = regulator.inputs, regulator.width, regulator.scales
    for row in range(inputs):
        sums = moments + row * width
        local, pooled = regulator.local + row * width, regulator.pooled + row * width
        for column in range(width):
            local[column] = sums[column] * scales[row] * scales[column]
        local[row] += ridge
        for column in range(inputs, width):
            local[column] += ridge * pooled[column]
    eliminate(regulator.local, inputs, width, inputs)


@kernel
def step_back(search: Search, depth: int) -> None:
    """Turn the value after this step into the value before it, and solve for the action.

    `value` holds a Hessian, with the gradient as a last column. The action's rows come first.
    """
    regulator, model, size = search.feedback.regulator, search.model, search.model.dimensions
    features, inputs, width = regulator.features, regulator.inputs, regulator.width
    copy(regulator.next_value, regulator.value, inputs * (inputs + 1))
    after, effects = regulator.next_value + size * (inputs + 1) + size, regulator.local + inputs
    for feature in range(features):
        effects[(size + feature) * width + feature] += 1.0
        after[feature * (inputs + 1) + feature] += 1 / features
        slope = slope_of_straying(search, depth, feature) / regulator.scales[size + feature]
        after[feature * (inputs + 1) + features] += finite(slope)

    weighted = regulator.weighted
    for row in range(inputs):
        effect, value = effects + row * width, regulator.value + row * (inputs + 1)
        for column in range(features + 1):
            weighted[column] = 0.0
        for feature in range(features):
            factor, later = effect[feature], after + feature * (inputs + 1)
            for column in range(features + 1):
                weighted[column] += factor * later[column]
        value[inputs] = effect[features] + weighted[features]
        for other in range(row + 1):
            total = 0.0
            for feature in range(features):
                total += weighted[feature] * effects[other * width + feature]
            value[other] = regulator.value[other * (inputs + 1) + row] = total

    for part in range(size):
        value = regulator.value + part * (inputs + 1)
        action = search.feedback.plan.actions[depth * size + part]
        is_held = action >= model.high[part] if value[inputs] > 0 else action <= model.low[part]
        value[part] += _HELD if is_held else 1 / size
    eliminate(regulator.value, inputs, inputs + 1, size)


@kernel
def eliminate(matrix: Array[float], rows: int, columns: int, pivots: int) -> None:
    """Gauss–Jordan elimination of the first columns, which are positive definite, and are left undefined.

    So many first rows then hold the solution, and the others the Schur complement.
    """
    for pivot in range(pivots):
        source, count = matrix + pivot * columns + pivot + 1, columns - pivot - 1
        reciprocal = 1 / matrix[pivot * columns + pivot]
        for column in range(count):
            source[column] *= reciprocal
        for row in range(rows):
            if row != pivot:
                target, factor = matrix + row * columns + pivot + 1, matrix[row * columns + pivot]
                for column in range(count):
                    target[column] -= factor * source[column]
