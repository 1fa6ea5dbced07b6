"""Whether a model's `continuation` and `choose_tactic` give what a search in real time can use."""

import math
from numbers import Integral
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.model.rules import Rules


def require_continuation(rules: Rules, state: Any, played: int, onward: Any) -> None:
    legal = rules.legal(state).tolist()
    if not isinstance(onward, Integral) or (onward != -1 and onward not in legal):
        raise ProblemError(
            f"{rules.name}.continuation gave {onward!r} after {played}. Return -1, or an action that is "
            f"legal once that one has been played: one of {legal}."
        )


def set_tactic(rules: Rules, state: Any) -> None:
    """Let the model work on `state` as it would before a first search, and then before a second."""
    last = None
    for value in (math.nan, 0.0):
        chosen = rules.model.choose_tactic(state, last, value)
        try:
            bool(chosen != last)
        except (TypeError, ValueError):
            raise ProblemError(
                f"{rules.name}.choose_tactic returned {chosen!r}, for which != is neither true nor false. "
                "Return a number, a text or a tuple of them."
            ) from None
        last = chosen


def is_tactical(model: Any, seed: int) -> bool:
    """Half of the episodes start as a search does, since a tactic can change the rules."""
    return hasattr(model, "choose_tactic") and seed % 4 in (1, 2)


def origin_of(model: Any, seed: int) -> str:
    return f"initial_state(Random({seed}))" + ", as choose_tactic leaves it" * is_tactical(model, seed)
