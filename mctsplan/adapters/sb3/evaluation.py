"""What `evaluate_policy` knows and does not pass to `predict`: its environment, and that one's info."""

import inspect
from typing import Any

from mctsplan.adapters.gymnasium.wrappers import changes_actions, changes_observations, is_passive, layers_of
from mctsplan.adapters.libraries import is_from
from mctsplan.errors import ProblemError

_HOMES = ("stable_baselines3.common.evaluation", "sb3_contrib.common.maskable.evaluation")


def evaluated_env() -> Any:
    """The innermost vector environment of the `evaluate_policy` that is calling, if one is.

    It is made inside that function, so the call stack is the only way to it.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "evaluate_policy" and frame.f_globals.get("__name__") in _HOMES:
            return getattr(frame.f_locals.get("env"), "unwrapped", None)
        frame = frame.f_back
    return None


def runs(vec_env: Any, env: Any) -> bool:
    """Whether its one environment is `env`, give or take wrappers that leave observations and actions be."""
    if not is_from("stable_baselines3.common.vec_env", "DummyVecEnv", vec_env):
        return False
    theirs, ours = (
        [layer for layer in layers_of(one) if not is_passive(layer)] for one in (vec_env.envs[0], env)
    )
    if list(map(id, theirs[-len(ours) :])) != list(map(id, ours)):
        return False
    for layer in theirs[: -len(ours)]:
        if changes_actions(layer) or changes_observations(layer):
            raise ProblemError(
                f"{type(layer).__name__} may change the actions or observations of the planner's "
                "environment. Make the planner from the wrapped environment."
            )
    return True


def last_seen(vec_env: Any, is_start: bool) -> tuple[Any, dict[str, Any]]:
    """A batch of the present observation, before any VecNormalize or VecFrameStack; and its info."""
    return vec_env._obs_from_buf(), (vec_env.reset_infos if is_start else vec_env.buf_infos)[0]
