"""Stable-Baselines3's agents. This module can be imported without that library or PyTorch."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from mctsplan.adapters.libraries import is_from
from mctsplan.errors import ProblemError

if TYPE_CHECKING:
    from mctsplan.adapters.sb3.agent import Agent


def from_sb3(model: Any, normalizer: Any = None) -> "Agent":
    """A Stable-Baselines3 model as an `evaluator`, `priors`, a `leaf_value` and a `rollout_policy`.

    Loading either file runs the pickles in it, so load only files that you trust.

    Args:
        model: PPO, A2C, MaskablePPO, DQN, SAC, TD3 or DDPG, or the path of its .zip.
        normalizer: The `VecNormalize` that it was trained under, or the path of one.
            By default, that of the model's own environment. False says that there was none.
    """
    model = load_model(model)
    from mctsplan.adapters.sb3.agent import Agent

    return Agent(model, normalizer)


def load_model(model: Any) -> Any:
    """Any model of Stable-Baselines3 or sb3-contrib, from itself or the path of its .zip."""
    if find_spec("stable_baselines3") is None:
        raise ProblemError("Stable-Baselines3 is not installed. Run: pip install 'mctsplan[sb3]'")
    from mctsplan.adapters.sb3.loading import as_model

    return as_model(model)


def is_sb3_model(value: Any) -> bool:
    return is_from("stable_baselines3.common.base_class", "BaseAlgorithm", value)
