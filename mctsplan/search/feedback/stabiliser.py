"""Searching for linear feedback that keeps an unstable system from falling.

One linear model is fitted to its rollouts, and a linear-quadratic regulator holds that model near its mean
state. Which features to heed, and how much each should cost, is found by trial. Nearly every choice
stabilises a good model, so few trials are needed.
"""

import math

from mctsplan.model.interface import TERMINATED
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.numbers import clear, finite
from mctsplan.search.feedback.riccati import eliminate, read_action, scale_moments, step_back

_FIRST_STEPS = 12
"""Of random play, for each of the model's inputs."""
_SAFE_STEPS = 20
"""A step nearer than this to a fall counts for less, since a linear model no longer holds there."""
_RIDGE, _MOST_ITERATIONS = 3e-4, 100
_MUTATION, _TOGGLING, _RESTARTING = 0.6, 0.25, 0.2
"""The deviation of a cost's logarithm; the chances of dropping or adding a feature, and of starting anew."""
_FADING, _DOUBT = 0.98, 0.02
"""At each trial: of what was learned, and how far the best score falls towards the trial's."""


@kernel
def design(search: Search) -> bool:
    """Set new gains for a trial. Return whether enough is known for that."""
    own, stabiliser, size = search.feedback, search.feedback.stabiliser, search.model.dimensions
    riccati, inputs, count = own.riccati, own.riccati.inputs, own.features
    is_known = stabiliser.steps >= _FIRST_STEPS * inputs and riccati.may_fit
    clear(riccati.value, inputs * (inputs + 1))
    if is_known:
        vary_costs(search)
        regress(search)
        for _ in range(min(2 * search.settings.horizon, _MOST_ITERATIONS)):
            step_back(search, stabiliser.costs)
            eliminate(riccati.value, inputs, inputs + 1, size)
    for part in range(size):
        gains, middle = (
            stabiliser.gains + part * (count + 1),
            (search.model.low[part] + search.model.high[part]) / 2,
        )
        gains[count] = read_action(search, stabiliser.scales, part, gains)
        gains[count] += stabiliser.means[part] if is_known else middle
        for feature in range(count):
            gains[count] -= gains[feature] * stabiliser.means[size + feature]
    return is_known


@kernel
def vary_costs(search: Search) -> None:
    stabiliser, rng = search.feedback.stabiliser, search.model.rng
    restarts = rng.random() < _RESTARTING
    for row in range(search.feedback.riccati.inputs):
        cost = 1.0 if restarts else stabiliser.best_costs[row]
        if row >= search.model.dimensions and rng.random() < _TOGGLING:
            cost = 0.0 if cost else 1.0
        stabiliser.costs[row] = cost * math.exp(rng.normal(0.0, _MUTATION))


@kernel
def regress(search: Search) -> None:
    stabiliser, riccati, size = search.feedback.stabiliser, search.feedback.riccati, search.model.dimensions
    inputs, width, scales = riccati.inputs, riccati.width, stabiliser.scales
    for row in range(inputs):
        scales[row] = finite(1 / math.sqrt(variance_of(search, row))) if stabiliser.costs[row] else 0.0
    copy(scales + inputs, scales + size, search.feedback.features)
    scale_moments(search, stabiliser.moments, scales, _RIDGE * stabiliser.mass)
    eliminate(riccati.model, inputs, width, inputs)
    for column in range(inputs, width):
        riccati.model[inputs * width + column] = stabiliser.means[column] * scales[column]


@kernel
def variance_of(search: Search, row: int) -> float:
    stabiliser = search.feedback.stabiliser
    return stabiliser.moments[row * (search.feedback.riccati.width + 1)] / stabiliser.mass


@kernel
def judge_design(search: Search) -> None:
    """Learn from the trial, and keep the best gains."""
    own, stabiliser, trial = search.feedback, search.feedback.stabiliser, search.feedback.trial
    inputs, cells = own.riccati.inputs, search.model.dimensions * (own.features + 1)
    if stabiliser.steps < _FIRST_STEPS * inputs:
        stabiliser.best_score = trial.score
    elif trial.score > stabiliser.best_score:
        stabiliser.best_score = trial.score
        copy(stabiliser.best_costs, stabiliser.costs, inputs)
        copy(stabiliser.best_gains, stabiliser.gains, cells)
    stabiliser.best_score += _DOUBT * (trial.score - stabiliser.best_score)

    stabiliser.mass *= _FADING
    for cell in range(inputs * own.riccati.width):
        stabiliser.moments[cell] *= _FADING
    falls = trial.status == TERMINATED
    for depth in range(trial.length - falls):
        add_step(search, depth, min(trial.length - depth, _SAFE_STEPS) if falls else _SAFE_STEPS)


@kernel
def add_step(search: Search, depth: int, safe_steps: int) -> None:
    """By Welford's update. A step far from the mean counts for less."""
    own, stabiliser, size = search.feedback, search.feedback.stabiliser, search.model.dimensions
    sample, inputs, width = own.riccati.sample, own.riccati.inputs, own.riccati.width
    copy(sample, own.trial.actions + depth * size, size)
    copy(sample + size, own.trial.features + depth * own.features, 2 * own.features)
    for feature in range(own.features):
        sample[inputs + feature] -= sample[size + feature]
    sample[width - 1], distance = 0.0, 0.0
    for column in range(width):
        sample[column] = finite(sample[column] - stabiliser.means[column])
    for row in range(inputs if stabiliser.steps >= _FIRST_STEPS * inputs else 0):
        distance += finite(sample[row] ** 2 / variance_of(search, row)) / inputs

    weight = (safe_steps / (1 + distance)) ** 2
    stabiliser.mass, stabiliser.steps = stabiliser.mass + weight, stabiliser.steps + 1
    share = weight / stabiliser.mass
    for row in range(inputs):
        for column in range(width):
            stabiliser.moments[row * width + column] += weight * (1 - share) * sample[row] * sample[column]
    for column in range(width):
        stabiliser.means[column] += share * sample[column]
