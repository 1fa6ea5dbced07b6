"""Making environments from a user's class or function, which may also return a model."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gymnasium.wrappers import TimeLimit

from mctsplan.errors import SettingError
from mctsplan.model.definition import is_model
from mctsplan.model.environment import ModelEnv
from mctsplan.validation import require_count


def checked_call(name: str, maker: Any, keywords: Mapping[str, Any]) -> Callable[[], Any]:
    """Check the arguments and bind them, so that a `TypeError` in the call is a bug in the user's code."""
    signature = inspect.signature(maker)
    try:
        signature.bind(**keywords)
    except TypeError as error:
        names = ", ".join(signature.parameters)
        remedy = f"Its arguments are: {names}." if names else "It takes no arguments."
        raise SettingError(f"{name} cannot be made ({error}). {remedy}") from None
    return partial(maker, **keywords)


def env_maker(name: str, maker: Any, keywords: Mapping[str, Any]) -> Callable[[], Any]:
    """As in `gymnasium.make`, the time limit is a wrapper, unless the maker names that argument itself."""
    own, parameters = dict(keywords), inspect.signature(maker).parameters
    limit = None if "max_episode_steps" in parameters else own.pop("max_episode_steps", None)
    mode = None if "render_mode" in parameters else own.pop("render_mode", None)
    if limit is not None:
        require_count("max_episode_steps", limit)
    call = checked_call(name, maker, own)

    def make() -> Any:
        made = call()
        if is_model(made):
            made = ModelEnv(made, render_mode=mode)
        elif not all(hasattr(made, part) for part in ("reset", "step", "action_space", "unwrapped", "close")):
            raise SettingError(
                f"{name} made an object of type {type(made).__name__}, which is not a Gymnasium "
                "environment. Return one, or a model."
            )
        elif mode:  # it is not a model, so the maker itself must take the render mode
            made.close()
            made = checked_call(name, maker, own | {"render_mode": mode})()
        return made if limit is None else TimeLimit(made, limit)

    return make
