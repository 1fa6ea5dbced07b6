"""PyTorch layers as functions of NumPy arrays.

A search asks about one observation at a time, and PyTorch spends longer on dispatching a small layer than on
computing it. So plain layers run in NumPy, on the model's own memory, and only the others go through PyTorch.
"""

import threading
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

Array = NDArray[Any]
Function = Callable[[Any], Array]

_SWITCHING_MODES = threading.RLock()
"""Planners in threads may share a network, and one must not switch it back while another runs it."""


class Chain:
    """Layers, one after the other."""

    def __init__(self, policy: Any, *modules: Any) -> None:
        """`modules` are parts of `policy`, or methods of those."""
        self._steps: list[Function] = []
        on_cpu = policy.device.type == "cpu"
        pairs = [(layer, _in_numpy(layer) if on_cpu else None) for layer in _unnested(modules)]
        for foreign, run in groupby(pairs, key=lambda pair: pair[1] is None):
            if foreign:
                self._steps.append(_InTorch(policy, [layer for layer, _ in run]))
            else:
                self._steps += [step for _, step in run if step]

    def __call__(self, inputs: Any) -> Array:
        for step in self._steps:
            inputs = step(inputs)
        return inputs


class Parameter:
    """A tensor's present values. Training writes to its memory, but some loaders replace that."""

    def __init__(self, tensor: Any) -> None:
        self._tensor, self._address = tensor, 0

    def __reduce__(self) -> Any:
        return Parameter, (self._tensor,)

    def read(self) -> Array:
        if self._tensor.data_ptr() != self._address:
            self._values: Array = self._tensor.numpy(force=True)
            self._address = self._values.ctypes.data
        return self._values


class _Linear:
    def __init__(self, layer: Any) -> None:
        self._weight, self._bias = Parameter(layer.weight), Parameter(layer.bias)

    def __call__(self, inputs: Array) -> Array:
        outputs = inputs.dot(self._weight.read().T)
        outputs += self._bias.read()
        return outputs


class _InTorch:
    def __init__(self, policy: Any, layers: list[Any]) -> None:
        self._layers, self._device, self._modules = layers, policy.device, list(policy.modules())

    def __call__(self, inputs: Any) -> Array:
        with _SWITCHING_MODES:
            return self._evaluate(inputs)

    def _evaluate(self, inputs: Any) -> Array:
        # In training mode, dropout would draw from the global generator and batch norm would learn.
        training = [vars(module) for module in self._modules if module.training]
        try:
            for fields in training:
                fields["training"] = False
            with torch.no_grad():
                outputs = self._tensors(inputs)
                for layer in self._layers:
                    outputs = layer(outputs)
            return outputs.numpy(force=True)
        finally:
            for fields in training:
                fields["training"] = True

    def _tensors(self, inputs: Any) -> Any:
        if isinstance(inputs, dict):
            return {name: self._tensors(part) for name, part in inputs.items()}
        return torch.tensor(inputs, device=self._device)


def _unnested(modules: Any) -> Iterator[Any]:
    for module in modules:
        if type(module) is nn.Sequential and not _is_hooked(module):
            yield from _unnested(module)
        else:
            yield module


def _in_numpy(layer: Any) -> Function | None:
    if not isinstance(layer, nn.Module) or _is_hooked(layer):
        return None
    if type(layer) is nn.Linear and layer.bias is not None:
        return _Linear(layer)
    plain: dict[type, Function] = {nn.Tanh: np.tanh, nn.ReLU: _relu, FlattenExtractor: _flatten}
    return plain.get(type(layer))


def _is_hooked(module: Any) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)


def _relu(inputs: Array) -> Array:
    return np.maximum(inputs, 0)


def _flatten(inputs: Array) -> Array:
    return inputs.reshape(len(inputs), -1)
