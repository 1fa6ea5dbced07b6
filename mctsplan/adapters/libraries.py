"""OpenSpiel, PettingZoo and Stable-Baselines3. Whoever has one of their objects has imported them already."""

import sys
from typing import Any


def is_from(module: str, name: str, value: Any) -> bool:
    """Whether `value` is an instance of that module's class."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
