"""A small neural network's forward pass, its gradient, and Adam's update.

The network for action values has further inputs and outputs, and shares the parts that accept a `Network`.
"""

import math

import numpy as np

from mctsplan.native.jit import inlined, kernel
from mctsplan.native.lanes import LANES, Lanes, load_row, square_root, store_row, total, where_positive, zeros
from mctsplan.native.structs import Array, f32
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.learning import Network
from mctsplan.search.data.perceptron import Perceptron


def provide_perceptron(
    buffers: Buffers, network: Perceptron, inputs: int, outputs: int, rng: np.random.Generator
) -> None:
    """An untrained one, whose outputs are 0."""
    network.first_bias, network.hidden, network.second_bias = inputs, inputs + 1, inputs + 1 + LANES
    network.outputs, network.rows, network.updates = inputs + LANES + 2, inputs + LANES + 2 + outputs, 0
    names = "online", "target", "gradient", "momentum", "magnitude"
    online, target, *_ = (buffers.provide(network, name, (network.rows, LANES), np.float32) for name in names)
    online[: network.hidden] = rng.normal(size=(inputs + 1, LANES)) / math.sqrt(inputs + 1)
    hidden = online[network.hidden : network.second_bias] = rng.normal(size=(LANES, LANES)) / math.sqrt(LANES)
    target[:] = online
    buffers.provide(network, "transposed", (LANES, LANES), np.float32)[:] = hidden.T
    buffers.provide(network, "activity", (3, LANES), np.float32)
    buffers.provide(network, "results", outputs)


@inlined
def add_to_row(array: Array[f32], row: int, lanes: Lanes) -> None:
    store_row(array, row, load_row(array, row) + lanes)


@inlined
def weigh(rows: Array[f32], factors: Array[f32], count: int, lanes: Lanes) -> Lanes:
    """Add the rows, each times its factor. Two sums keep the processor from waiting for one."""
    other = zeros()
    for row in range(1, count, 2):
        lanes = lanes + factors[row - 1] * load_row(rows, row - 1)
        other = other + factors[row] * load_row(rows, row)
    if count & 1:
        lanes = lanes + factors[count - 1] * load_row(rows, count - 1)
    return lanes + other


@inlined
def finish_forward(
    network: Perceptron | Network, weights: Array[f32], activity: Array[f32], first: Lanes
) -> None:
    """From the first layer's sums, set both hidden layers in `activity`, and `results`."""
    store_row(activity, 0, where_positive(first, first))
    second = weigh(weights + LANES * network.hidden, activity, LANES, load_row(weights, network.second_bias))
    second = where_positive(second, second)
    store_row(activity, 1, second)
    for output in range(network.rows - network.outputs):
        network.results[output] = total(second * load_row(weights, network.outputs + output))


@kernel
def forward(network: Perceptron, weights: Array[f32], inputs: Array[f32]) -> float:
    """Set `results`, and return the first."""
    first = weigh(weights, inputs, network.first_bias, load_row(weights, network.first_bias))
    finish_forward(network, weights, network.activity, first)
    return network.results[0]


@inlined
def find_blame(network: Perceptron) -> Lanes:
    """The gradient at the first layer, given that at the outputs in `results`.

    That at the second layer is left in the last row of `activity`.
    """
    activity, blame = network.activity, zeros()
    for output in range(network.rows - network.outputs):
        blame = blame + network.results[output] * load_row(network.online, network.outputs + output)
    store_row(activity, 2, where_positive(load_row(activity, 1), blame))
    blame = weigh(network.transposed, activity + 2 * LANES, LANES, zeros())
    return where_positive(load_row(activity, 0), blame)


@kernel
def backward(network: Perceptron, inputs: Array[f32]) -> None:
    """Add to the gradient, after a forward pass whose `results` have been replaced with their errors."""
    gradient, activity, blame = network.gradient, network.activity, find_blame(network)
    add_to_row(gradient, network.first_bias, blame)
    for index in range(network.first_bias):
        add_to_row(gradient, index, inputs[index] * blame)
    blame = load_row(activity, 2)
    add_to_row(gradient, network.second_bias, blame)
    for unit in range(LANES):
        add_to_row(gradient, network.hidden + unit, activity[unit] * blame)
    for output in range(network.rows - network.outputs):
        add_to_row(gradient, network.outputs + output, network.results[output] * load_row(activity, 1))


@kernel
def find_slopes(network: Perceptron, slopes: Array[float], first: int) -> None:
    """How the only output changes with each input from `first` on, after a forward pass."""
    network.results[0] = 1.0
    blame = find_blame(network)
    for index in range(first, network.first_bias):
        slopes[index - first] = total(blame * load_row(network.online, index))


@inlined
def count_update(network: Perceptron | Network) -> float:
    """Return the factor by which Adam corrects its rate for the start."""
    network.updates += 1
    count = float(network.updates)
    return math.sqrt(1 - 0.995**count) / (1 - 0.9**count)


@inlined
def update_row(network: Perceptron | Network, row: int, rate: float, decay: float, following: float) -> Lanes:
    """One step of AdamW (Loshchilov and Hutter 2019) along the gradient, which is then cleared.

    The target moves by the share `following` of its gap. Return the new weights.
    """
    gradient = load_row(network.gradient, row) + 1e-15  # subnormal numbers would be slow
    momentum = 0.9 * load_row(network.momentum, row) + 0.1 * gradient
    magnitude = 0.995 * load_row(network.magnitude, row) + 0.005 * gradient * gradient
    weights = (1 - rate * decay) * load_row(network.online, row)
    weights = weights - rate * momentum / (square_root(magnitude) + 1e-6)
    store_row(network.gradient, row, 0.0)
    store_row(network.momentum, row, momentum)
    store_row(network.magnitude, row, magnitude)
    store_row(network.online, row, weights)
    add_to_row(network.target, row, following * (weights - load_row(network.target, row)))
    return weights


@kernel
def update(network: Perceptron, rate: float, decay: float, following: float) -> None:
    rate *= count_update(network)
    for row in range(network.rows):
        update_row(network, row, rate, decay, following)
    hidden = network.online + LANES * network.hidden
    for row in range(LANES):
        for column in range(LANES):
            network.transposed[row * LANES + column] = hidden[column * LANES + row]
