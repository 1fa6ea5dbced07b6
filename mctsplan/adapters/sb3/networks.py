"""Each family of policies as one forward pass, from encoded observations to its outputs and values."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN

from mctsplan.adapters.sb3.distributions import Choices, Gaussian, Greedy, Point
from mctsplan.adapters.sb3.layers import Array, Chain, Parameter
from mctsplan.errors import SettingError

_LIBRARIES = ("stable_baselines3", "sb3_contrib", "torch")
_PASSES = {"forward", "extract_features", "get_distribution", "predict_values", "_predict"}
_PASSES |= {"_get_action_dist_from_latent", "get_action_dist_params"}
_REMEDY = "Write an evaluator for it: a function from a batch of observations to priors and values."


class Network(ABC):
    """The forward pass of one family of policies."""

    distribution: Any
    """Turns the policy's outputs into priors and actions."""

    @abstractmethod
    def run(self, inputs: Any, with_policy: bool, with_values: bool) -> tuple[Any, Any]:
        """The policy's outputs, and values of shape [batch]. Either may be None if it is not asked for."""


class ActorCritic(Network):
    def __init__(self, model: Any) -> None:
        policy = model.policy
        trunks, space = policy.mlp_extractor, policy.action_space
        plain = type(trunks) is MlpExtractor
        actor = [trunks.policy_net if plain else trunks.forward_actor]
        critic = [trunks.value_net if plain else trunks.forward_critic]
        if policy.share_features_extractor:
            self._shared = Chain(policy, policy.features_extractor)
        else:
            self._shared = Chain(policy)
            actor, critic = [policy.pi_features_extractor, *actor], [policy.vf_features_extractor, *critic]
        self._actor, self._head = Chain(policy, *actor), Chain(policy, policy.action_net)
        self._critic = Chain(policy, *critic, policy.value_net)
        self._noise: Any = None
        if isinstance(space, spaces.Box):
            self.distribution = Gaussian(space, policy.squash_output)
            self._noise = _StateNoise(policy) if policy.use_sde else _FixedNoise(policy)
        else:
            self.distribution = Choices(space)

    def run(self, inputs: Any, with_policy: bool, with_values: bool) -> tuple[Any, Any]:
        features = self._shared(inputs)
        outputs: Any = None
        if with_policy:
            latent = self._actor(features)
            outputs = self._head(latent)
            if self._noise:
                outputs = outputs, self._noise(latent)
        return outputs, self._critic(features)[:, 0] if with_values else None


class QNetwork(Network):
    def __init__(self, model: Any) -> None:
        policy = model.policy
        _refuse_own_passes(type(policy.q_net))
        self._q_values = Chain(policy, policy.q_net.features_extractor, policy.q_net.q_net)
        self.distribution = Greedy(model.exploration_rate)

    def run(self, inputs: Any, with_policy: bool, with_values: bool) -> tuple[Any, Any]:
        q_values = self._q_values(inputs)
        return q_values, np.maximum.reduce(q_values, 1) if with_values else None


class _WithCritics(Network):
    """A state's value is that of the actor's own action, by the critic that gives the lowest."""

    def __init__(self, policy: Any) -> None:
        actor, critic = policy.actor, policy.critic
        _refuse_own_passes(type(actor))
        _refuse_own_passes(type(critic))
        self._features = Chain(policy, actor.features_extractor)
        shared = critic.features_extractor is actor.features_extractor
        self._critics_features = None if shared else Chain(policy, critic.features_extractor)
        self._critics = [Chain(policy, network) for network in critic.q_networks]

    def _value(self, inputs: Any, features: Array, actions: Array) -> Array:
        own = self._critics_features(inputs) if self._critics_features else features
        pairs = np.concatenate([own, actions], axis=1)
        return np.minimum.reduce([critic(pairs)[:, 0] for critic in self._critics])


class SoftActor(_WithCritics):
    def __init__(self, model: Any) -> None:
        policy, actor = model.policy, model.policy.actor
        super().__init__(policy)
        self._trunk, self._head = Chain(policy, actor.latent_pi), Chain(policy, actor.mu)
        self._noise = _StateNoise(actor) if actor.use_sde else _LearnedNoise(Chain(policy, actor.log_std))
        self.distribution = Gaussian(policy.action_space, squashed=True)

    def run(self, inputs: Any, with_policy: bool, with_values: bool) -> tuple[Any, Any]:
        features = self._features(inputs)
        latent = self._trunk(features)
        means = self._head(latent)
        values = self._value(inputs, features, np.tanh(means)) if with_values else None
        return (means, self._noise(latent)) if with_policy else None, values


class DeterministicActor(_WithCritics):
    def __init__(self, model: Any) -> None:
        super().__init__(model.policy)
        self._actor = Chain(model.policy, model.policy.actor.mu)
        self.distribution = Point(model.policy.action_space)

    def run(self, inputs: Any, with_policy: bool, with_values: bool) -> tuple[Any, Any]:
        features = self._features(inputs)
        actions = self._actor(features)
        return actions, self._value(inputs, features, actions) if with_values else None


class _FixedNoise:
    def __init__(self, policy: Any) -> None:
        self._logs = Parameter(policy.log_std)

    def __call__(self, latent: Array) -> Array:
        return np.exp(self._logs.read())[None].repeat(len(latent), axis=0)


class _LearnedNoise:
    def __init__(self, logs: Chain) -> None:
        self._logs = logs

    def __call__(self, latent: Array) -> Array:
        return np.exp(np.minimum(np.maximum(self._logs(latent), LOG_STD_MIN), LOG_STD_MAX))


class _StateNoise:
    """The deviations of gSDE in one state, over all its exploration matrices (Raffin et al. 2021)."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def __call__(self, latent: Array) -> Array:
        noise = self._actor.action_dist
        with torch.no_grad():
            scales = noise.get_std(self._actor.log_std).numpy(force=True)
        return np.sqrt((latent * latent).dot(scales * scales) + noise.epsilon)


_NETWORKS: dict[str, Any] = {
    "ActorCriticPolicy": ActorCritic,
    "MaskableActorCriticPolicy": ActorCritic,
    "DQNPolicy": QNetwork,
    "SACPolicy": SoftActor,
    "TD3Policy": DeterministicActor,
}


def _stock_policy_of(policy_class: type) -> str:
    """The name of the library's class whose forward pass this one has."""
    names = [cls.__name__ for cls in policy_class.__mro__ if cls.__module__.startswith(_LIBRARIES)]
    if "RecurrentActorCriticPolicy" in names:
        raise SettingError(
            f"{policy_class.__name__} is recurrent, and a search shows it single observations without their "
            "past. Train a policy without memory, on gymnasium.wrappers.FrameStackObservation if need be."
        )
    family = next((name for name in names if name in _NETWORKS), None)
    if family is None:
        raise SettingError(
            f"{policy_class.__name__} is not a policy of PPO, A2C, MaskablePPO, DQN, SAC, TD3 or DDPG. "
            + _REMEDY
        )
    _refuse_own_passes(policy_class)
    return family


def network_of(model: Any) -> Network:
    return _NETWORKS[_stock_policy_of(type(model.policy))](model)


def _refuse_own_passes(cls: type) -> None:
    """The layers are run one by one here, so a subclass's own way of joining them would be skipped."""
    for parent in cls.__mro__:
        own = () if parent.__module__.startswith(_LIBRARIES) else _PASSES.intersection(vars(parent))
        if own:
            raise SettingError(f"{parent.__name__} has its own {min(own)}(), which is not run. {_REMEDY}")
