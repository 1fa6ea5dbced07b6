"""The user's own clone and restore, however they are spelled."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from mctsplan.adapters.code_analysis.reach import functions_of, is_users
from mctsplan.adapters.code_analysis.signatures import accepts, takes_env
from mctsplan.adapters.gymnasium.wrappers import is_passive, layers_of
from mctsplan.errors import SettingError

_PAIRS = (("clone_state", "restore_state"), ("clone", "restore"), ("get_state", "set_state"))


class Cloner(NamedTuple):
    """A user's pair of functions, bound to the environment."""

    clone: Callable[[], Any]
    restore: Callable[[Any], Any]
    label: str
    """What messages call the pair."""


def given_cloner(env: Any, clone: Any, restore: Any) -> Cloner | None:
    if clone is None and restore is None:
        return None
    if clone is None or restore is None:
        given, missing = ("clone", "restore") if restore is None else ("restore", "clone")
        raise SettingError(f"{given}= was passed without {missing}=. Pass both, or neither.")
    return Cloner(
        partial(clone, env) if takes_env(clone, "clone") else clone,
        partial(restore, env) if takes_env(restore, "restore", "state") else restore,
        "clone= and restore=",
    )


def own_cloner(env: Any) -> Cloner | None:
    """The outermost pair of methods that the user's classes offer."""
    for layer in layers_of(env):
        for names in () if is_passive(layer) else _PAIRS:
            clone, restore = (getattr(layer, name, None) for name in names)
            usable = callable(clone) and callable(restore) and accepts(clone, 0) and accepts(restore, 1)
            if usable and clone and restore and all(map(is_users, functions_of(restore))):
                return Cloner(clone, restore, f"{names[0]}() and {names[1]}()")
    return None
