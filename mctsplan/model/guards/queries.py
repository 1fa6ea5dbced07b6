"""Refusing a model in which a query, which is any method but `step`, changes the rest of the episode."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.definition import METHODS, copy_state
from mctsplan.model.guards.steps import numbers_in
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_QUERIES = [name for name in METHODS if name not in ("initial_state", "step", "improve")]
_STEPS_COMPARED = 30


def require_unchanged_by_queries(rules: Rules, state: Any, action: Any) -> None:
    """Call each query on a copy of the state. A change is allowed if play goes on alike, as with a cache."""
    before = numbers_in(state)
    for name in (name for name in _QUERIES if hasattr(rules.model, name)):
        asked, out = copy_state(state), np.zeros(rules.actions.count, np.int64)
        matters = False
        with suppress(Exception), np.errstate(all="ignore"):  # the search reports a method that fails
            rules.call(name, asked, action=action, rng=Random(0), out=out)
            matters = numbers_in(asked) != before and _plays_differently(rules, copy_state(state), asked)
        if matters:
            raise ProblemError(
                f"{rules.name}.{name} changes the state, and with it the rest of the episode. Only step may "
                "change the state: work on a copy, or undo the change before returning."
            )


def _plays_differently(rules: Rules, one: Any, other: Any) -> bool:
    theirs = _episode(rules, other)
    return any(not _gives(theirs.__next__, mine) for mine in _episode(rules, one))


def _gives(call: Callable[[], Any], expected: Any) -> bool:
    try:
        return bool(call() == expected)
    except Exception:
        return False


def _episode(rules: Rules, state: Any) -> Iterator[Any]:
    rng = Random(0)
    for _ in range(_STEPS_COMPARED):
        yield rules.player(state), rules.legal(state).tolist()
        reward, done = rules.step(state, rules.any_action(state, rng), rng)
        yield np.ravel(reward).round(9).tolist(), done
        if done:
            return
