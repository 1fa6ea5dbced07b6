"""A trained policy or a function of the observation, in a planner's place."""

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
from mctsplan.experiments.episodes import ENDLESS, Episode, as_float, notify_of_endless, own_discount
from mctsplan.planner import Planner

_KEYWORDS = {"state", "episode_start", "deterministic", "action_masks"}


def as_agent(value: Any, normalizer: Any) -> Any:
    """What `from_sb3` makes of the value, if it is a model of Stable-Baselines3; or else None."""
    if is_sb3_model(value):
        return from_sb3(value, normalizer)
    return value if is_from("mctsplan.adapters.sb3.agent", "Agent", value) else None


def _as_actor(value: Any, normalizer: Any) -> Any:
    """Likewise for acting alone, which also the models that cannot guide a search can do."""
    if not is_sb3_model(value):
        return (agent := as_agent(value, None)) and agent._actor
    from mctsplan.adapters.sb3.agent import Actor
    from mctsplan.adapters.sb3.normalizers import normalizer_for

    return Actor(value, normalizer_for(value, normalizer))


def owner_of_predict(value: Any) -> Any:
    """`model.predict` stands for the model."""
    return value.__self__ if inspect.ismethod(value) and value.__name__ == "predict" else value


class Policy:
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
        self._read(signature)

    def _read(self, signature: inspect.Signature) -> None:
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
    """As `play_out` does for a planner. A step can take ten microseconds, so the account is in locals."""
    (observation, info), discount = start, discount or own_discount(env)
    caller = _Caller(policy, env)
    act, step, is_direct = policy.act, env.step, not (policy.predicts or policy.normalise)
    total, discounted, seconds, pause = 0.0, 0.0, 0.0, (max_steps or ENDLESS) - 1
    is_discounted = discount != 1
    for earlier in count():
        started = perf_counter()
        action = act(observation) if is_direct else caller.act(observation, info)
        if type(action) is not int:
            action = caller.plain(action)
        seconds += perf_counter() - started
        observation, reward, terminated, truncated, info = step(action)
        if type(reward) is not float:
            reward = as_float(reward)
        total += reward
        if is_discounted:
            discounted += discount**earlier * reward
        if terminated or truncated:
            break
        if earlier == pause:
            if max_steps:
                break
            notify_of_endless()
    episode.total, episode.discounted = total, discounted if is_discounted else total
    episode.length, episode.seconds = earlier + 1, seconds


class _Caller:
    """Calls a policy through one episode."""

    def __init__(self, policy: Policy, env: Any) -> None:
        self._policy, self._env, self._is_discrete = policy, env, isinstance(env.action_space, Discrete)
        self._may_pair = policy.predicts and bool(policy.keywords or not isinstance(env.action_space, Tuple))
        self._state, self._is_first = None, True

    def act(self, observation: Any, info: Any) -> Any:
        policy = self._policy
        if policy.normalise:
            observation = policy.normalise(observation)
        action = policy.act(observation, **self._keywords(info))
        self._is_first = False
        if self._may_pair and isinstance(action, tuple) and len(action) == 2:
            action, self._state = action
        return action

    def plain(self, action: Any) -> Any:
        """Toy text environments cannot look up an array, and none is written for a tensor."""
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
