"""How a function that the user has passed wants to be called."""

import inspect
from typing import Any

from mctsplan.errors import SettingError


def accepts(function: Any, count: int) -> bool:
    """Whether `function` can be called with `count` arguments, as far as its signature tells."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def accepts_keyword(function: Any, name: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{name: None})
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def takes_env(function: Any, name: str, *arguments: str) -> bool:
    """Whether the option `name` wants the environment ahead of its other arguments."""
    if callable(function) and accepts(function, len(arguments)):
        return False
    if callable(function) and accepts(function, len(arguments) + 1):
        return True
    bound, unbound = ", ".join(arguments), ", ".join(("env", *arguments))
    raise SettingError(
        f"{name}={function!r} cannot be called as {name}({unbound}) or {name}({bound}). Pass one that can."
    )
