"""From what an environment shows to what a model's first layer takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space

from mctsplan.adapters.sb3.layers import Array
from mctsplan.errors import ProblemError, SettingError

_REMEDY = "Use the environment that it was trained in, with the same wrappers."


class Inputs:
    """Checks, normalises and encodes batches of observations as Stable-Baselines3 does."""

    def __init__(self, policy: Any, normalizer: Any) -> None:
        self._space = space = policy.observation_space
        statistics = normalizer.obs_rms if normalizer is not None and normalizer.norm_obs else {}
        statistics = statistics if isinstance(statistics, dict) else {None: statistics}
        parts: dict[Any, Any] = dict(space.spaces) if isinstance(space, spaces.Dict) else {None: space}
        for name, moments in statistics.items():
            if name not in parts or moments.mean.shape != parts[name].shape:
                raise SettingError(
                    f"The normalizer is for observations of {normalizer.observation_space}, and the model "
                    f"for {space}. Give the one that the model was trained under."
                )
        self._parts = {
            name: _Part(part, policy.normalize_images, statistics.get(name), normalizer)
            for name, part in parts.items()
        }
        self._whole = self._parts.get(None)

    def encode(self, observations: Any) -> Any:
        if self._whole:
            return self._whole.encode(observations)
        self._require_keys(observations)
        return {name: part.encode(observations[name]) for name, part in self._parts.items()}

    def normalise(self, observations: Any) -> Any:
        """One observation or a batch, as the model's own `predict` takes it."""
        if self._whole:
            return self._whole.normalise(self._whole.arrange(observations))
        self._require_keys(observations)
        return {name: part.normalise(part.arrange(observations[name])) for name, part in self._parts.items()}

    def fits(self, space: Any) -> bool:
        if self._whole:
            return self._whole.fits(space)
        named = isinstance(space, spaces.Dict) and set(space.spaces) == set(self._parts)
        return named and all(part.fits(space[name]) for name, part in self._parts.items())

    def _require_keys(self, observations: Any) -> None:
        if not isinstance(observations, Mapping) or observations.keys() != self._parts.keys():
            raise _foreign(self._space, _describe(observations))


class _Part:
    def __init__(self, space: Any, scales_images: bool, moments: Any, normalizer: Any) -> None:
        self._space, self._shape, self._moments = space, space.shape, moments
        self._is_pixels = scales_images and is_image_space(space)
        self._channels_last = (*space.shape[1:], space.shape[0]) if len(space.shape) == 3 else None
        self._sizes = _choices(space)
        if moments is not None:
            self._epsilon, self._clip = normalizer.epsilon, normalizer.clip_obs

    def fits(self, space: Any) -> bool:
        shaped = space.shape is not None and space.shape in (self._shape, self._channels_last)
        return shaped and _choices(space) == self._sizes

    def arrange(self, observations: Any) -> Array:
        """One observation or a batch, with an image's channels first if the model has them there."""
        if isinstance(observations, Mapping | tuple) and not np.isscalar(next(iter(observations), 0)):
            raise _foreign(self._space, _describe(observations))
        array = np.asarray(observations)
        if array.dtype.kind in "biuf":
            if self._shape in (array.shape[1:], array.shape):
                return array
            if self._channels_last in (array.shape[1:], array.shape):
                return np.moveaxis(array, -1, -3)
        raise _foreign(self._space, _describe(observations))

    def normalise(self, array: Array) -> Array:
        if self._moments is None:
            return array
        scores = (array - self._moments.mean) / np.sqrt(self._moments.var + self._epsilon)
        return np.minimum(np.maximum(scores, -self._clip), self._clip).astype(np.float32)

    def encode(self, batch: Any) -> Array:
        if type(batch) is not np.ndarray or batch.shape[1:] != self._shape:
            batch = self.arrange(batch)
            if batch.shape[1:] != self._shape:
                raise _foreign(self._space, _describe(batch))
        if self._sizes:
            return self._one_hot(batch.reshape(len(batch), -1), self._sizes)
        floats = self.normalise(batch).astype(np.float32, copy=False)
        return floats / np.float32(255) if self._is_pixels else floats

    def _one_hot(self, batch: Array, sizes: list[int]) -> Array:
        if batch.dtype.kind == "f" or (batch < 0).any() or (batch >= sizes).any():
            raise _foreign(self._space, f"values from {batch.min()} to {batch.max()}")
        flags = np.zeros((len(batch), sum(sizes)), np.float32)
        flags[np.arange(len(batch))[:, None], batch + np.cumsum([0, *sizes[:-1]])] = 1
        return flags


def batch_of(observation: Any) -> Any:
    if isinstance(observation, Mapping):
        return {name: np.asarray(part)[None] for name, part in observation.items()}
    return np.asarray(observation)[None]


def _choices(space: Any) -> list[int] | None:
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    return space.nvec.tolist() if isinstance(space, spaces.MultiDiscrete) else None


def _describe(observations: Any) -> str:
    if isinstance(observations, Mapping):
        return f"a dict with the keys {', '.join(map(str, observations))}"
    if isinstance(observations, np.ndarray):
        return f"an array of shape {observations.shape}"
    return f"a {type(observations).__name__}"


def _foreign(space: Any, found: str) -> ProblemError:
    wanted = f"shape {space.shape}" if isinstance(space, spaces.Box) else space
    return ProblemError(f"The model was made for observations of {wanted}, and was given {found}. {_REMEDY}")


def require_spaces(inputs: Inputs, policy: Any, observation_space: Any, action_space: Any) -> None:
    own = policy.action_space
    if isinstance(own, spaces.Box) and isinstance(action_space, spaces.Box):
        bounds = (own.low, own.high), (action_space.low, action_space.high)
        acts_alike = own.shape == action_space.shape and np.allclose(*bounds)
    else:
        acts_alike = type(own) is type(action_space) and own.shape == action_space.shape
        acts_alike = acts_alike and _choices(own) == _choices(action_space)
    if not acts_alike:
        raise ProblemError(f"The model was made for the actions {own}, not {action_space}. {_REMEDY}")
    if observation_space is not None and not inputs.fits(observation_space):
        raise ProblemError(
            f"The model was made for the observations {policy.observation_space}, not {observation_space}. "
            + _REMEDY
        )
