"""Contenders that do not search: a trained policy, or a function of the observation."""

import inspect
from collections.abc import Callable
from itertools import count
from time import perf_counter
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Tuple

from mctsplan.adapters.libraries import is_from
from mctsplan.adapters.sb3 import from_sb3, is_sb3_model
from mctsplan.errors import SettingError
from mctsplan.experiments.episodes import (
    SUSPICIOUS_LENGTH,
    Episode,
    as_float,
    model_discount,
    warn_of_long_episode,
)
from mctsplan.planner import Planner

_KEYWORDS = {"state", "episode_start", "deterministic", "action_masks"}


def as_agent(value: Any, normalizer: Any) -> Any:
    """Return `from_sb3(value)` for a Stable-Baselines3 model, an agent as it is, and None otherwise."""
    if is_sb3_model(value):
        return from_sb3(value, normalizer)
    return value if is_from("mctsplan.adapters.sb3.agent", "Agent", value) else None


def _as_actor(value: Any, normalizer: Any) -> Any:
    """Like `as_agent`, but only for acting, which models that cannot guide a search can also do."""
    if not is_sb3_model(value):
        return (agent := as_agent(value, None)) and agent._actor
    from mctsplan.adapters.sb3.agent import Actor
    from mctsplan.adapters.sb3.normalizers import normalizer_for

    return Actor(value, normalizer_for(value, normalizer))


def owner_of_predict(value: Any) -> Any:
    """`model.predict` stands for the model."""
    return value.__self__ if inspect.ismethod(value) and value.__name__ == "predict" else value


class Policy:
    """A function of the observation, or an object's `predict`, with the keywords that it accepts."""

    def __init__(self, given: Any, normalizer: Any = None) -> None:
        given = owner_of_predict(given)
        if isinstance(given, Planner):
            raise SettingError(
                "A Planner is tied to its own environment, so it cannot be a contender. "
                "Give its arguments: {'algorithm': 'uct', 'discount': 0.99}."
            )
        if isinstance(given, type) or not callable(getattr(given, "predict", given)):
            raise SettingError(
                f"{given!r} is not a contender. Give an algorithm, a function of the observation, "
                "an object with predict, or the .zip of a Stable-Baselines3 model."
            )
        self.normalise: Callable[[Any], Any] | None = None
        self.checks = []
        if actor := _as_actor(given, normalizer):
            given, self.normalise = actor.predictor, actor.inputs.normalise
            self.checks.append(actor.require_spaces)
        self.predicts = hasattr(given, "predict")
        self.act = given.predict if self.predicts else given
        self.keywords: set[str] = set()
        try:
            signature = inspect.signature(self.act)
        except ValueError:  # native code may have none
            return
        self._choose_keywords(signature)

    def _choose_keywords(self, signature: inspect.Signature) -> None:
        if self.predicts:
            self.keywords = _KEYWORDS & signature.parameters.keys()
            if any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values()):
                self.keywords.add("deterministic")
        try:
            signature.bind(None, **dict.fromkeys(self.keywords))
        except TypeError as error:
            raise SettingError(
                f"The policy {self.act!r} cannot be called with an observation alone ({error}). "
                "Give a function from an observation to an action."
            ) from None


def play_policy(
    episode: Episode, env: Any, policy: Policy, start: Any, discount: float | None, max_steps: int | None
) -> None:
    """The counterpart of `play_episode`. A step can take only 10 µs, so the totals are kept in locals."""
    (observation, info), discount = start, discount or model_discount(env)
    caller = _Caller(policy, env)
    act, step, is_direct = policy.act, env.step, not (policy.predicts or policy.normalise)
    total, discounted, seconds, last_index = 0.0, 0.0, 0.0, (max_steps or SUSPICIOUS_LENGTH) - 1
    is_discounted = discount != 1
    for index in count():
        started = perf_counter()
        action = act(observation) if is_direct else caller.act(observation, info)
        if type(action) is not int:
            action = caller.as_plain_action(action)
        seconds += perf_counter() - started
        observation, reward, terminated, truncated, info = step(action)
        if type(reward) is not float:
            reward = as_float(reward)
        total += reward
        if is_discounted:
            discounted += discount**index * reward
        if terminated or truncated:
            break
        if index == last_index:
            if max_steps:
                break
            warn_of_long_episode()
    episode.total, episode.discounted = total, discounted if is_discounted else total
    episode.length, episode.seconds = index + 1, seconds


class _Caller:
    """Calls a policy during one episode, and carries a recurrent policy's state."""

    def __init__(self, policy: Policy, env: Any) -> None:
        self._policy, self._env, self._is_discrete = policy, env, isinstance(env.action_space, Discrete)
        self._may_return_state = policy.predicts and bool(
            policy.keywords or not isinstance(env.action_space, Tuple)
        )
        self._state, self._is_first = None, True

    def act(self, observation: Any, info: Any) -> Any:
        policy = self._policy
        if policy.normalise:
            observation = policy.normalise(observation)
        action = policy.act(observation, **self._keywords(info))
        self._is_first = False
        if self._may_return_state and isinstance(action, tuple) and len(action) == 2:
            action, self._state = action
        return action

    def as_plain_action(self, action: Any) -> Any:
        """Convert a tensor to an array, and for a Discrete space an array to a number."""
        if hasattr(action, "detach"):
            action = action.detach().cpu().numpy()
        if not hasattr(action, "__array__"):
            return action
        return np.asarray(action).item() if self._is_discrete else np.asarray(action)

    def _keywords(self, info: Any) -> dict[str, Any]:
        known = {"state": self._state, "episode_start": np.array([self._is_first]), "deterministic": True}
        if "action_masks" in self._policy.keywords:
            offered = self._env.has_wrapper_attr("action_masks")
            known["action_masks"] = (
                self._env.get_wrapper_attr("action_masks")() if offered else info.get("action_mask")
            )
        return {name: known[name] for name in self._policy.keywords}
