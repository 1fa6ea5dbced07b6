"""`pettingzoo_env`, in a module that can be imported without PettingZoo."""

from importlib.util import find_spec
from typing import Any

from mctsplan.errors import ProblemError


def pettingzoo_env(model: Any, *, render_mode: str | None = None) -> Any:
    """A PettingZoo AEC environment that plays by a model's rules. A planner on it searches the model.

    The agents are `player_0`, `player_1` and so on. Each observes `{"observation": ..., "action_mask": ...}`,
    or the observation alone if the model has no `legal_actions`. An illegal action is an error.
    """
    if find_spec("pettingzoo") is None:
        raise ProblemError("PettingZoo is not installed. Run: pip install 'mctsplan[pettingzoo]'")
    from mctsplan.adapters.petting_zoo.model_env import ModelAecEnv

    return ModelAecEnv(model, render_mode)
