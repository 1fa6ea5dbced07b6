"""Coloured noise, as in iCEM (Pinneri et al. 2020). White noise averages out, and hardly moves a system."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.jit import kernel
from mctsplan.native.random import Random
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.populations import Noise


@lru_cache(maxsize=256)
def impulse_response(length: int, beta: float) -> NDArray[np.float64]:
    """The circular filter that gives white noise a power of frequency^−beta, and keeps its variance."""
    response = np.fft.irfft(np.maximum(np.arange(length // 2 + 1), 1) ** (-beta / 2), length)
    return response / np.linalg.norm(response)


def provide_noise(buffers: Buffers, noise: Noise, length: int, beta: float) -> None:
    noise.length = length
    buffers.provide(noise, "filter", (2, length))[:] = impulse_response(length, beta)
    buffers.provide(noise, "drawn", length)


@kernel
def draw_noise(noise: Noise, rng: Random) -> None:
    drawn, length = noise.drawn, noise.length
    for time in range(length):
        drawn[time] = 0.0
    for delay in range(length):
        impulse, response = rng.normal(0.0, 1.0), noise.filter + delay
        for time in range(length):
            drawn[time] += impulse * response[time]
