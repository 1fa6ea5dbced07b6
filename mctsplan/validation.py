"""Checks on the numbers and names that users pass."""

import math
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from mctsplan.errors import SettingError, unknown_name


def require_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f", {least} or more" if most == math.inf else f" from {least} to {most}"
        raise SettingError(f"{name}={value!r} is not valid. Give a whole number{allowed}.")


def require_number(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> None:
    """Require a finite number from `low` to `high`; with `above`, not `low` itself."""
    number = math.nan
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            number = float(value)
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        start = f"above {low:g}" if above else f"of at least {low:g}"
        end = f" and at most {high:g}" if high < math.inf else ""
        raise SettingError(f"{name}={value!r} is not valid. Give a number {start}{end}.")


def require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise SettingError(f"{name}={value!r} is not valid. Give true or false.")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)


def given_functions(**functions: Any) -> dict[str, Any]:
    """Return the arguments that are not None, after checking that each is callable."""
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise SettingError(f"{name}={function!r} cannot be called. Give a function.")
    return {name: function for name, function in functions.items() if function is not None}
