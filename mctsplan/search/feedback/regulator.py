"""Searching for linear feedback that holds a system near a good state.

One linear model is fitted to the recent rollouts of this search, and each design is a linear-quadratic
regulator for it. One design of a round has a quadratic fit to the rewards as its cost, and is optimal where
both fits are exact. The others hold the system near its mean state, and heed random features at random
costs. Nearly any costs stabilise a good model, so those soon find a way not to fall.
"""

import math

from mctsplan.model.interface import TERMINATED
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.data.feedback import RECENT_STEPS
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.numbers import clear, finite
from mctsplan.search.feedback.riccati import eliminate, read_action, scale_moments, step_back

_FIRST_STEPS = 12
"""Of random play, for each of the model's inputs."""
_SAFE_STEPS = 20
"""A step nearer than this to a fall counts for less, since a linear model no longer holds there."""
_RIDGE, _SLIGHT_RIDGE, _MOST_ITERATIONS = 3e-4, 1e-10, 100
_MUTATION, _TOGGLING, _RESTARTING = 0.6, 0.25, 0.2
"""The deviation of a cost's logarithm; the chances of dropping or adding a feature, and of starting anew."""
_FIRST_PROBING, _PROBING = 0.075, 0.005
"""The noise on the actions, as a share of their ranges."""


@inlined
def has_model(search: Search) -> bool:
    own = search.feedback
    return own.regulator.steps >= max(_FIRST_STEPS * own.riccati.inputs, 1)


@kernel
def design(search: Search) -> float:
    """Set the gains for a trial, and return its noise. A round begins with the best gains so far."""
    own, regulator, size = search.feedback, search.feedback.regulator, search.model.dimensions
    riccati, count, fits_rewards = own.riccati, own.features, own.done == 1 and regulator.terms > 0
    copy(regulator.gains, regulator.best_gains, size * (count + 1))
    copy(regulator.costs, regulator.best_costs, riccati.inputs)
    if not has_model(search):
        return _FIRST_PROBING
    if own.done == 0 or not riccati.may_fit:
        return 0.0

    weigh_steps(search)
    if fits_rewards:
        fit_rewards(search)
    else:
        vary_costs(search)
    fit_changes(search, _SLIGHT_RIDGE if fits_rewards else _RIDGE)
    solve(search, fits_rewards)
    for part in range(size):
        gains = regulator.gains + part * (count + 1)
        gains[count] = regulator.means[part] + read_action(search, regulator.scales, part, gains)
        for feature in range(count):
            gains[count] -= gains[feature] * regulator.means[size + feature]
    return 0.0 if fits_rewards else _PROBING


@kernel
def weigh_steps(search: Search) -> None:
    """Set the steps' weights, and their means and scales. A step far from the mean counts for less."""
    regulator, riccati = search.feedback.regulator, search.feedback.riccati
    count, width, weights = min(regulator.steps, RECENT_STEPS), riccati.width, regulator.weights
    for column in range(width):
        mass = total = squares = 0.0
        for step in range(count):
            mass += regulator.safeties[step]
            total += regulator.safeties[step] * regulator.recent[step * width + column]
        for step in range(count):
            squares += (
                regulator.safeties[step] * (regulator.recent[step * width + column] - total / mass) ** 2
            )
        is_constant = squares <= 1e-20 * total * total / mass
        regulator.means[column] = total / mass
        regulator.scales[column] = 0.0 if is_constant else finite(math.sqrt(mass / squares))
    for step in range(count):
        numbers, distance = centred(search, step), 0.0
        for row in range(riccati.inputs):
            distance += (numbers[row] * regulator.scales[row]) ** 2 / riccati.inputs
        weights[step] = finite(regulator.safeties[step] / mass / (1 + distance) ** 2)
    for column in range(width):
        mass = total = 0.0
        for step in range(count):
            mass, total = (
                mass + weights[step],
                total + weights[step] * regulator.recent[step * width + column],
            )
        regulator.means[column] = total / mass


@kernel
def centred(search: Search, step: int) -> Array[float]:
    regulator, riccati = search.feedback.regulator, search.feedback.riccati
    for column in range(riccati.width):
        riccati.sample[column] = regulator.recent[step * riccati.width + column] - regulator.means[column]
    return riccati.sample


@kernel
def vary_costs(search: Search) -> None:
    regulator, rng = search.feedback.regulator, search.model.rng
    restarts = rng.random() < _RESTARTING
    for row in range(search.feedback.riccati.inputs):
        cost = 1.0 if restarts else regulator.best_costs[row]
        if row >= search.model.dimensions and rng.random() < _TOGGLING:
            cost = 0.0 if cost else 1.0
        regulator.costs[row] = cost * math.exp(rng.normal(0.0, _MUTATION))
        regulator.scales[row] *= cost > 0


@kernel
def fit_changes(search: Search, ridge: float) -> None:
    regulator, riccati, size = search.feedback.regulator, search.feedback.riccati, search.model.dimensions
    inputs, width, scales = riccati.inputs, riccati.width, regulator.scales
    clear(regulator.moments, inputs * width)
    for step in range(min(regulator.steps, RECENT_STEPS)):
        add_products(regulator.moments, centred(search, step), inputs, width, regulator.weights[step])
    copy(scales + inputs, scales + size, search.feedback.features)
    scales[width - 1] = 0.0
    scale_moments(search, regulator.moments, scales, ridge)
    eliminate(riccati.model, inputs, width, inputs)
    for column in range(inputs, width):
        riccati.model[inputs * width + column] = regulator.means[column] * scales[column]


@kernel
def add_products(sums: Array[float], numbers: Array[float], rows: int, columns: int, weight: float) -> None:
    for row in range(rows):
        factor, target = weight * numbers[row], sums + row * columns
        for column in range(columns):
            target[column] += factor * numbers[column]


@kernel
def fit_rewards(search: Search) -> None:
    """Regress them on the products of the scaled inputs and 1, and set `curvature` as `value` is laid out."""
    regulator, inputs = search.feedback.regulator, search.feedback.riccati.inputs
    count, equations, terms = regulator.terms, regulator.equations, regulator.products
    clear(equations, count * (count + 1))
    for step in range(min(regulator.steps, RECENT_STEPS)):
        numbers, term = centred(search, step), 0
        terms[count], numbers[inputs] = numbers[search.feedback.riccati.width - 1], 1.0
        for row in range(inputs + 1):
            numbers[row] *= regulator.scales[row] if row < inputs else 1.0
            for column in range(row + 1):
                terms[term], term = numbers[row] * numbers[column], term + 1
        add_products(equations, terms, count, count + 1, regulator.weights[step])
    for term in range(count):
        equations[term * (count + 2)] += _SLIGHT_RIDGE
    eliminate(equations, count, count + 1, count)

    for row in range(inputs):
        for column in range(inputs + 1):
            high, low = max(row, column), min(row, column)
            weight = equations[(high * (high + 1) // 2 + low) * (count + 1) + count]
            factor = 1 if column == inputs else -2 if column == row else -1
            regulator.curvature[row * (inputs + 1) + column] = factor * weight


@kernel
def solve(search: Search, fits_rewards: bool) -> None:
    regulator, riccati = search.feedback.regulator, search.feedback.riccati
    inputs, cells = riccati.inputs, riccati.inputs * (riccati.inputs + 1)
    clear(riccati.value, cells)
    clear(riccati.sample, inputs)
    for _ in range(min(2 * search.settings.horizon, _MOST_ITERATIONS)):
        step_back(search, riccati.sample if fits_rewards else regulator.costs)
        for cell in range(cells if fits_rewards else 0):
            riccati.value[cell] += regulator.curvature[cell]
        eliminate(riccati.value, inputs, inputs + 1, search.model.dimensions)


@kernel
def judge_design(search: Search) -> None:
    """Keep the best gains, and the trial's steps."""
    own, regulator, trial = search.feedback, search.feedback.regulator, search.feedback.trial
    if own.done == 0 or trial.score > regulator.best_score:
        regulator.best_score = trial.score
        copy(regulator.best_costs, regulator.costs, own.riccati.inputs)
        copy(regulator.best_gains, regulator.gains, search.model.dimensions * (own.features + 1))

    size, count, width, falls = (
        search.model.dimensions,
        own.features,
        own.riccati.width,
        trial.status == TERMINATED,
    )
    for depth in range(own.start, trial.length - (falls or search.model.values_leaves)):
        place, regulator.steps = regulator.steps % RECENT_STEPS, regulator.steps + 1
        numbers, features = regulator.recent + place * width, trial.features + depth * count
        copy(numbers, trial.actions + depth * size, size)
        for feature in range(count):
            numbers[size + feature] = finite(features[feature])
            numbers[size + count + feature] = finite(features[count + feature] - features[feature])
        numbers[width - 1] = trial.rewards[depth]
        regulator.safeties[place] = (min(trial.length - depth, _SAFE_STEPS) if falls else _SAFE_STEPS) ** 2
