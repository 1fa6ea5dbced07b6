"""A planner behind the `predict` of Stable-Baselines3, which is told observations and nothing else."""

import weakref
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces, wrappers

from mctsplan.adapters.gymnasium.inspection import env_name, require_running
from mctsplan.adapters.gymnasium.masks.root import RootMask
from mctsplan.adapters.gymnasium.masks.sources import KEY
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.wrappers import layers_of
from mctsplan.adapters.problem import Problem
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.introspection import SCALARS, attributes
from mctsplan.adapters.sb3.evaluation import evaluated_env, last_seen, runs
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Adapter
from mctsplan.model.environment import ModelEnv
from mctsplan.model.generators import position
from mctsplan.model.simulator import Unobserved

_SAME_INSTANCE = (
    "A planner searches from the state of the environment that it was made with, so evaluate it on that "
    "very object: evaluate_policy(Planner(env), env)."
)
_SMALL = 4096
"""The most bytes of an array that is compared at every decision."""


class _Decision(NamedTuple):
    action: Any
    steps: int | None
    observation: int
    state: int | None


class Predictor:
    """Plans, and makes the calls to `advance` and `reset` that a loop written for a planner would."""

    def __init__(self, planner: Any, problem: Problem) -> None:
        self._planner = weakref.proxy(planner)  # or a dropped planner's tree would wait for the collector
        self._env, self._kind = problem.env, type(problem.given).__name__
        self._last: _Decision | None = None
        self._mask: Any = None
        self._root_mask: RootMask | None = None

    def predict(self, observation: Any, episode_start: Any, mask: Any) -> Any:
        """The action, in a batch of one if the observation came in one."""
        env, info = self._env, None
        if env is None:
            raise ProblemError(
                f"predict() follows a Gymnasium environment, and this planner has a {self._kind}. "
                "Call plan() instead."
            )
        told = None if episode_start is None else bool(np.any(episode_start))
        if (vec_env := evaluated_env()) is not None:
            _require_one(vec_env.num_envs)
            if not runs(vec_env, env):
                raise ProblemError(f"evaluate_policy was given another {env_name(env)}. {_SAME_INSTANCE}")
            observation, info = last_seen(vec_env, bool(told))
        observation, is_batched = _unbatched(getattr(env, "observation_space", None), observation)
        if vec_env is None:
            self._require_followed(observation)
        self._mask = _unbatched_mask(mask)
        try:
            action = self._decide(observation, info, told)
        finally:
            self._mask = self._root_mask = None
        state = self._state() if vec_env is None else None
        self._last = _Decision(action, _steps_taken(env), digest(observation), state)
        return _batch_of(action) if is_batched else action

    def masking(self, adapter: Adapter, forget: Callable[[], None]) -> AbstractContextManager[None]:
        """A context in which the search keeps to the mask given to `predict`, if any."""
        self._root_mask = mask = None if self._mask is None else RootMask(self._mask, adapter)
        return mask.applied(forget) if mask and mask.narrows else nullcontext()

    def _decide(self, observation: Any, info: Any, is_start: bool | None) -> Any:
        last, self._last, steps = self._last, None, _steps_taken(self._env)
        if is_start or (last and steps == 0):
            self._planner.reset()
        elif last and (steps is None or steps != last.steps):
            self._planner.advance(last.action, observation)
        try:
            result = self._planner.plan(observation=observation, info=info)
        except Unobserved as error:
            if self._mask is None:
                raise ProblemError(
                    f"{env_name(self._env)} gives its action mask only in each info, which predict() is not "
                    "told. Give it a method action_masks(), or pass the mask as action_masks=."
                ) from error
            result = self._planner.plan(observation=observation, info={KEY: self._mask})
        return self._root_mask.best_of(result) if self._root_mask else result.action

    def _require_followed(self, observation: Any) -> None:
        """Raise if the observations are seen to come from another environment."""
        try:
            require_running(self._env)
        except ProblemError as error:
            raise ProblemError(f"{error} {_SAME_INSTANCE}") from None
        last = self._last
        if last and last.observation != digest(observation) and last.state == self._state():
            raise ProblemError(
                f"The observation has changed and the planner's {env_name(self._env)} has not, so it comes "
                f"from another environment. {_SAME_INSTANCE}"
            )

    def _state(self) -> int:
        """A digest that differs after any step or reset that changes the observation."""
        layers = layers_of(self._env)
        plain = [[value for value in attributes(layer).values() if _is_plain(value)] for layer in layers]
        generator = getattr(layers[-1], "_np_random", None)
        simulator = getattr(self._planner._adapter, "simulator", None)
        key = simulator.live_key() if isinstance(simulator, EnvSimulator) else None
        return digest([plain, generator and position(generator), key])


def _is_plain(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.nbytes <= _SMALL
    return type(value) in SCALARS or (type(value) is tuple and all(map(_is_plain, value)))


def _steps_taken(env: Any) -> int | None:
    for layer in layers_of(env):
        if isinstance(layer, wrappers.TimeLimit):
            return layer._elapsed_steps
        if isinstance(layer, ModelEnv):
            return layer._steps
    return None


def _require_one(count: int) -> None:
    if count != 1:
        raise ProblemError(
            f"predict() was given a batch of {count} observations, and a planner follows one environment. "
            "Evaluate it on that one alone, or make a planner for each."
        )


def _unbatched(space: Any, observation: Any) -> tuple[Any, bool]:
    """The observation as the environment gave it, and whether it came in a batch."""
    if isinstance(space, spaces.Dict) and isinstance(observation, Mapping):
        parts = {name: _unbatched(space.spaces.get(name), part) for name, part in observation.items()}
        return {name: part for name, (part, _) in parts.items()}, any(flag for _, flag in parts.values())
    if isinstance(space, spaces.Tuple) and isinstance(observation, tuple) and len(observation) == len(space):
        values, flags = zip(*map(_unbatched, space.spaces, observation), strict=True)
        return values, any(flags)
    shape = getattr(space, "shape", None)
    if shape is None:
        return observation, False
    if isinstance(observation, tuple) and observation and isinstance(observation[-1], dict):
        raise ProblemError("predict() was given an observation with its info. Pass the observation alone.")
    found = np.shape(observation)
    if found == shape:
        return observation, False
    if found[1:] != shape:
        raise ProblemError(
            f"predict() was given an observation of shape {found}, and those of the planner's environment "
            f"have the shape {shape}. {_SAME_INSTANCE}"
        )
    _require_one(found[0])
    return int(observation[0]) if isinstance(space, spaces.Discrete) else observation[0], True


def _unbatched_mask(mask: Any) -> Any:
    is_batch = isinstance(mask, np.ndarray | list) and len(mask) == 1 and np.ndim(mask[0]) > 0
    return mask[0] if is_batch else mask


def _batch_of(action: Any) -> np.ndarray:
    if not isinstance(action, dict | tuple):
        return np.array([action])
    batch = np.empty(1, object)
    batch[0] = action
    return batch
