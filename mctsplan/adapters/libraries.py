"""Recognising an optional library's objects without importing it."""

import sys
from typing import Any


def is_from(module: str, name: str, value: Any) -> bool:
    """Whether `value` is an instance of that module's class. It cannot be unless the module is loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
