"""Functions that `gymnasium.make` calls. Each returns a plain `ModelEnv`, so a planner searches its model."""

from collections.abc import Callable
from typing import Any, TypeVar

from mctsplan import ModelEnv

F = TypeVar("F", bound=Callable[..., Any])


def entry_point(function: F) -> F:
    """Give the function `metadata`. Gymnasium needs its render modes there to add the mode "human"."""
    function.metadata = ModelEnv.metadata  # type: ignore[attr-defined]
    return function
