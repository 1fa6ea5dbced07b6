"""The network of alphazero.py: a perceptron with a policy head and a value head, and Adam, in NumPy."""

from itertools import pairwise

import numpy as np


class Network:
    def __init__(self, inputs: int, hidden: list[int], actions: int, rng: np.random.Generator) -> None:
        self.layers = [
            (
                rng.standard_normal((before, after), np.float32) * (2 / before) ** 0.5,
                np.zeros(after, np.float32),
            )
            for before, after in pairwise([inputs, *hidden, actions + 1])
        ]
        self.layers[-1][0][:] *= 0.01  # it starts with even priors and values near 0
        self._moments = [(np.zeros_like(array), np.zeros_like(array)) for array in self.parameters()]
        self._updates = 0

    def parameters(self) -> list[np.ndarray]:
        return [array for layer in self.layers for array in layer]

    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The priors [B, actions] and the values [B]."""
        return heads(self._activations(inputs)[-1])

    def learn(self, inputs: np.ndarray, policies: np.ndarray, returns: np.ndarray, rate: float) -> None:
        """One step of Adam (Kingma and Ba 2015)."""
        self._updates += 1
        step = rate * (1 - 0.999**self._updates) ** 0.5 / (1 - 0.9**self._updates)
        gradients = self.gradients(inputs, policies, returns)
        for array, gradient, (mean, square) in zip(self.parameters(), gradients, self._moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            array -= step * mean / (np.sqrt(square) + 1e-8)

    def gradients(self, inputs: np.ndarray, policies: np.ndarray, returns: np.ndarray) -> list[np.ndarray]:
        """Of the batch's mean of (value − return)² − Σ policy · log prior, in the order of `parameters`."""
        *activations, outputs = self._activations(inputs)
        priors, values = heads(outputs)
        slopes = np.column_stack([priors - policies, 2 * (values - returns) * (1 - values**2)]) / len(inputs)
        gradients: list[np.ndarray] = []
        for (weights, _), below in zip(self.layers[::-1], activations[::-1], strict=True):
            gradients = [below.T @ slopes, slopes.sum(axis=0), *gradients]
            slopes = (slopes @ weights.T) * (below > 0)
        return gradients

    def _activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        activations = [inputs]
        for weights, biases in self.layers[:-1]:
            activations.append(np.maximum(activations[-1] @ weights + biases, 0))
        weights, biases = self.layers[-1]
        return [*activations, activations[-1] @ weights + biases]


def heads(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last column is the value before tanh, and the others are logits."""
    odds = np.exp(outputs[:, :-1] - outputs[:, :-1].max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True), np.tanh(outputs[:, -1])
