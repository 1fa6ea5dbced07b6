"""How a function that the user has passed wants to be called."""

import inspect
from functools import lru_cache
from types import FunctionType, MethodType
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
    """Whether `function` takes this keyword. A method's answer is cached, since each reset asks again."""
    if inspect.ismethod(function) and inspect.isfunction(function.__func__):
        return _method_binds_keyword(function.__func__, name)
    return _binds_keyword(function, name)


@lru_cache(maxsize=256)
def _method_binds_keyword(method: FunctionType, name: str) -> bool:
    return _binds_keyword(MethodType(method, object()), name)


def _binds_keyword(function: Any, name: str) -> bool:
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
