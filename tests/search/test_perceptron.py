"""The small network's gradient, against finite differences of the same network in NumPy."""

import numpy as np
import pytest

from mctsplan.native.jit import entry
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.perceptron import Perceptron
from mctsplan.search.perceptron import backward, forward, provide_perceptron


@entry
def add_gradient_of_squares(network: Perceptron) -> None:
    """The inputs are in the unused target weights."""
    forward(network, network.online, network.target)
    backward(network, network.target)


@pytest.mark.parametrize("inputs", [1, 4, 7])
def test_the_gradient_matches_finite_differences(inputs):
    buffers, network, rng = Buffers.__new__(Buffers), Perceptron(), np.random.default_rng(inputs)
    buffers._held = {}
    provide_perceptron(buffers, network, inputs, 3, rng)
    online, x = buffers.held(network, "online"), buffers.held(network, "target")[0, :inputs]
    online[network.outputs :] = rng.normal(size=(3, online.shape[1]))

    def half_squares(weights):
        first = np.maximum(x @ weights[:inputs] + weights[inputs], 0)
        second = np.maximum(
            first @ weights[network.hidden : network.second_bias] + weights[network.second_bias], 0
        )
        return np.sum((weights[network.outputs :] @ second) ** 2) / 2

    add_gradient_of_squares.call(network.address)
    for direction in rng.normal(size=(5, *online.shape)):
        slope = (half_squares(online + 1e-7 * direction) - half_squares(online - 1e-7 * direction)) / 2e-7
        assert np.sum(buffers.held(network, "gradient") * direction) == pytest.approx(
            slope, rel=1e-3, abs=1e-4
        )
