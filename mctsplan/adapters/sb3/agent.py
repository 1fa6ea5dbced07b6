"""A trained model in the forms that a planner takes."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from mctsplan.adapters.gymnasium.masks.sources import KEY
from mctsplan.adapters.sb3.inputs import Inputs, batch_of, require_spaces
from mctsplan.adapters.sb3.networks import network_of
from mctsplan.adapters.sb3.normalizers import doubt_about_rewards, normalizer_for
from mctsplan.errors import SettingError


class Actor:
    """What any model needs in order to act, without the environment, logger and buffer of its training.

    Attributes:
        predictor: Has the model's `predict`, which takes what `inputs.normalise` gives.
    """

    def __init__(self, model: Any, normalizer: Any) -> None:
        self.policy, self.inputs = model.policy, Inputs(model.policy, normalizer)
        self.predictor = model if has_own_predict(model) else model.policy

    def require_spaces(self, observation_space: Any, action_space: Any) -> None:
        require_spaces(self.inputs, self.policy, observation_space, action_space)


def has_own_predict(model: Any) -> bool:
    return not type(model).predict.__module__.startswith(("stable_baselines3.", "sb3_contrib."))


class Guide:
    """A model's networks, taking raw observations and giving unscaled values. It can be pickled."""

    def __init__(self, model: Any, normalizer: Any) -> None:
        self._network, self._policy = network_of(model), model.policy
        self.inputs = Inputs(model.policy, normalizer)
        self._returns = normalizer.ret_rms if normalizer is not None and normalizer.norm_reward else None
        self._epsilon = 0.0 if normalizer is None else normalizer.epsilon

    def evaluate(self, observations: Any, with_values: bool) -> tuple[Any, Any]:
        outputs, values = self._network.run(self.inputs.encode(observations), True, with_values)
        return self._network.distribution.priors(outputs), self._unscaled(values) if with_values else None

    def leaf_value(self, observation: Any) -> float:
        _, values = self._network.run(self.inputs.encode(batch_of(observation)), False, True)
        return float(self._unscaled(values)[0])

    def rollout_policy(self, observation: Any, rng: Any) -> Any:
        outputs, _ = self._network.run(self.inputs.encode(batch_of(observation)), True, False)
        mask = observation.get(KEY) if isinstance(observation, Mapping) else None
        return self._network.distribution.draw(outputs, rng, mask)

    def require_spaces(self, observation_space: Any, action_space: Any) -> None:
        require_spaces(self.inputs, self._policy, observation_space, action_space)

    def _unscaled(self, values: Any) -> Any:
        return values if self._returns is None else values * math.sqrt(self._returns.var + self._epsilon)


class Evaluator:
    """`priors, values = evaluator(observations)`, for a batch."""

    def __init__(self, guide: Guide, discount: float, with_values: bool) -> None:
        self._guide, self._with_values = guide, with_values
        self._require_spaces = guide.require_spaces
        self.discount = discount

    def __call__(self, observations: Any) -> tuple[Any, Any]:
        return self._guide.evaluate(observations, self._with_values)


class Agent:
    """What `from_sb3` returns. Everything takes the environment's own observations, before VecNormalize.

    Attributes:
        evaluator: Priors and values, for `Planner(evaluator=)`.
        priors: An evaluator that gives no values, and so leaves them to rollouts.
        leaf_value, rollout_policy: For the planner's arguments of those names.
    """

    def __init__(self, model: Any, normalizer: Any) -> None:
        found = normalizer_for(model, normalizer)
        self._model, self._guide, self._actor = model, Guide(model, found), Actor(model, found)
        self._doubt = doubt_about_rewards(model, normalizer, found)
        self._evaluator = Evaluator(self._guide, float(model.gamma), with_values=True)
        self.priors = Evaluator(self._guide, float(model.gamma), with_values=False)
        self.rollout_policy = self._guide.rollout_policy

    @property
    def evaluator(self) -> Evaluator:
        self._require_values()
        return self._evaluator

    @property
    def leaf_value(self) -> Callable[[Any], float]:
        self._require_values()
        return self._guide.leaf_value

    def _require_values(self) -> None:
        if self._doubt:
            raise SettingError(self._doubt)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        **options: Any,
    ) -> tuple[Any, Any]:
        """The model's own `predict`, after the normaliser."""
        seen = self._actor.inputs.normalise(observation)
        action, state = self._model.predict(seen, state, episode_start, deterministic, **options)
        return action[()], state  # a scalar for an array without axes, which FrozenLake cannot look up
