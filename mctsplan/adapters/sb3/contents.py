"""The parts of the library's objects that decide their actions, without the clocks and logs of training."""

from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from mctsplan.adapters.sb3.agent import Agent, Guide, has_own_predict
from mctsplan.adapters.sb3.normalizers import wrappers_of

_OF_A_NORMALIZER = ("obs_rms", "ret_rms", "norm_obs", "norm_reward", "clip_obs", "clip_reward", "epsilon")
_LEFT_BY_USE = ("training", "action_dist", "optimizer")
"""`predict` sets the mode, and leaves its last outputs in the distribution."""


def acting_parts(value: Any) -> Any:
    """What decides the actions of a model, a policy or a normaliser. None for any other object."""
    if isinstance(value, BaseAlgorithm):
        normalizers = [wrapper for wrapper in wrappers_of(value) if isinstance(wrapper, VecNormalize)]
        return value.policy, value.gamma, getattr(value, "exploration_rate", None), normalizers, _added(value)
    if isinstance(value, BaseModel):
        return [(name, type(module), _own_parts(module)) for name, module in value.named_modules()]
    if isinstance(value, VecNormalize):
        return [vars(value).get(name) for name in _OF_A_NORMALIZER]
    if isinstance(value, DummyVecEnv):
        return [value.envs]
    if isinstance(value, Agent):
        return value._model, value._guide
    if isinstance(value, Guide):  # its network is a view of the policy's layers
        return value._policy, value.inputs, value._returns, value._epsilon, value._network.distribution
    return None


def _own_parts(module: torch.nn.Module) -> list[tuple[str, Any]]:
    return sorted(item for item in vars(module).items() if item[0] not in (*_LEFT_BY_USE, "_modules"))


def _added(model: Any) -> list[tuple[str, Any]]:
    """The attributes that a subclass's own `predict` names."""
    if not has_own_predict(model):
        return []
    names = type(model).predict.__code__.co_names
    return sorted(item for item in vars(model).items() if item[0] in names)
