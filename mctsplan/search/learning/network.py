"""A small neural network for action values: its forward pass, its gradient, and Adam's update."""

import math

from mctsplan.native.jit import inlined, kernel
from mctsplan.native.lanes import LANES, load_row, store_row, total, where_positive, zeros
from mctsplan.native.structs import Array, f32, i16
from mctsplan.search.data.learning import COARSE, FINE, Network
from mctsplan.search.perceptron import add_to_row, count_update, finish_forward, update_row

_FINE_WEIGHT, _COARSE_WEIGHT = 0.3, 0.7
"""Time counts for less than a feature, so that what holds at all times is learned first."""
LARGEST_INPUT = 6.0
_LEARNING_RATE, _TARGET_RATE = 0.012, 0.1
_VALUE_DECAY, _TIME_DECAY, _ACTION_DECAY = 0.03, 0.2, 0.6
"""Weight decay. In a state's value it compounds over the steps like a discount, and makes a stock that lasts
long look cheap. In the time's knots and the differences between actions it only damps noise."""
_SLOWING = 1_000
"""The learning rate falls as the square root of the updates, counted in these."""
_AVERAGED_PART = 16
"""The average covers about the last sixteenth of the updates."""
_MOST_AGE = 16_000
"""After so many updates the network stops slowing down, so that it can follow a long episode."""


@inlined
def scaled_input(network: Network, features: Array[f32], index: int) -> float:
    value = (features[index] - network.centres[index]) * network.inverse_spreads[index]
    return 0.0 if math.isnan(value) else min(max(value, -LARGEST_INPUT), LARGEST_INPUT)


@inlined
def knot(network: Network, time: int, index: int) -> tuple[int, float]:
    """The row and the weight of one of the four knots around a time."""
    spacing, first = (FINE, network.fine_knots) if index < 2 else (COARSE, network.coarse_knots)
    after, beyond = index & 1, time % spacing / spacing
    row = first + ((time + after * spacing) & network.time_mask) // spacing
    return row, (beyond if after else 1 - beyond) * (_FINE_WEIGHT if index < 2 else _COARSE_WEIGHT)


@kernel
def forward(network: Network, weights: Array[f32], features: Array[f32], time: int, slot: int) -> None:
    """Set `results`, and keep the hidden layers in this slot of `activity`."""
    activity, first = network.activity + 2 * LANES * slot, load_row(weights, network.first_bias)
    for index in range(network.first_bias):
        first = first + scaled_input(network, features, index) * load_row(weights, index)
    for index in range(4):
        row, weight = knot(network, time, index)
        first = first + weight * load_row(weights, row)
    finish_forward(network, weights, activity, first)


@kernel
def action_value(network: Network, levels: Array[i16]) -> float:
    """In the state of the last forward pass."""
    value = network.results[0]
    for index in range(network.factor_count):
        factor = network.factors[index]
        for output in range(factor.first_output, factor.last_output):
            value += network.results[output] * network.basis[output * network.level_room + levels[index]]
    return value


@kernel
def find_greedy(network: Network, legal: Array[bool], is_masked: bool) -> float:
    """Set `scores` and `greedy` for the state of the last forward pass, and return its value."""
    value, blocks = network.results[0], network.level_room // LANES
    for index in range(network.factor_count):
        factor, scores = network.factors[index], network.scores + index * network.level_room
        for block in range(blocks):
            lanes = zeros()
            for output in range(factor.first_output, factor.last_output):
                lanes = lanes + network.results[output] * load_row(network.basis, output * blocks + block)
            store_row(scores, block, lanes)
        best = -1
        for level in range(factor.levels):
            if is_masked and not legal[level]:
                scores[level] = -math.inf
            elif best < 0 or scores[level] > scores[best]:
                best = level
        network.greedy[index] = best
        value += scores[best]
    return value


@kernel
def backward(
    network: Network, features: Array[f32], time: int, slot: int, levels: Array[i16], error: float
) -> None:
    """Add `error` times the gradient of an action's value, from the forward pass kept in this slot."""
    weights, gradient, activity = network.online, network.gradient, network.activity + 2 * LANES * slot
    second = load_row(activity, 1)
    add_to_row(gradient, network.outputs, error * second)
    blame = error * load_row(weights, network.outputs)
    for index in range(network.factor_count):
        factor = network.factors[index]
        for output in range(factor.first_output, factor.last_output):
            share = error * network.basis[output * network.level_room + levels[index]]
            add_to_row(gradient, network.outputs + output, share * second)
            blame = blame + share * load_row(weights, network.outputs + output)
    blame = where_positive(second, blame)
    add_to_row(gradient, network.second_bias, blame)

    first = load_row(activity, 0)
    for unit in range(LANES):
        add_to_row(gradient, network.hidden + unit, activity[unit] * blame)
        activity[unit] = total(blame * load_row(weights, network.hidden + unit))
    blame = where_positive(first, load_row(activity, 0))
    add_to_row(gradient, network.first_bias, blame)
    for index in range(network.first_bias):
        add_to_row(gradient, index, scaled_input(network, features, index) * blame)
    for index in range(4):
        row, weight = knot(network, time, index)
        add_to_row(gradient, row, weight * blame)


@inlined
def averaging_rate(network: Network) -> float:
    return min(_AVERAGED_PART / min(network.updates, _MOST_AGE), 1.0)


@kernel
def update(network: Network) -> None:
    rate = count_update(network) * _LEARNING_RATE / math.sqrt(1 + min(network.updates, _MOST_AGE) / _SLOWING)
    averaging = averaging_rate(network)
    for row in range(network.rows):
        is_knot = network.fine_knots <= row < network.hidden
        decay = _ACTION_DECAY if row > network.outputs else _TIME_DECAY if is_knot else _VALUE_DECAY
        weights = update_row(network, row, rate, decay, _TARGET_RATE)
        add_to_row(network.average, row, averaging * (weights - load_row(network.average, row)))
