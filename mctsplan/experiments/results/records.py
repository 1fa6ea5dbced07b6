"""The settings and the episodes of a comparison, as the plain data that its file holds."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Record = dict[str, Any]

_DIGEST = re.compile(r" sha256:[0-9a-f]{16}$")
LIMITS = ("simulations", "steps", "seconds")
_COSTS = ("length", "simulations", "steps", "search_seconds", "seconds")
MEASURES = ("return", "discounted_return")
_NUMBERS = (*MEASURES, *_COSTS)


class Condition(NamedTuple):
    """One contender in one environment under one budget. It becomes one row of the table."""

    env: str
    contender: str
    limits: tuple[tuple[str, float], ...] | None
    """Empty for the planner's default budget, and None for a contender that does not search."""

    @property
    def budget(self) -> Record | None:
        return None if self.limits is None else dict(self.limits)


def condition_of(env: str, contender: str, budget: Record | None) -> Condition:
    return Condition(env, contender, None if budget is None else tuple(sorted(budget.items())))


def condition_of_record(record: Record) -> Condition:
    return condition_of(record["env"], record["contender"], record["budget"])


def conditions_of(settings: Record) -> dict[Condition, range]:
    """The conditions in the order of the table, each with the seeds of its episodes."""
    conditions = {}
    for env, about in settings["envs"].items():
        seeds = range(settings["seed"], settings["seed"] + about["episodes"])
        for contender, by_env in settings["contenders"].items():
            if env in by_env:
                searches = by_env[env].get("algorithm") not in (None, "random")
                for budget in settings["budgets"] if searches else [None]:
                    conditions[condition_of(env, contender, budget)] = seeds
    return conditions


def blank_record(condition: Condition, seed: int) -> Record:
    place = {"env": condition.env, "contender": condition.contender, "budget": condition.budget, "seed": seed}
    return place | dict.fromkeys(
        (*_NUMBERS, "algorithm", "simulator", "saw_hidden_state", "error", "traceback")
    )


def is_valid_record(record: Record) -> bool:
    """Whether a record that was read holds either an error or all its numbers."""
    if record["error"] is not None:
        return isinstance(record["error"], str) and bool(record["error"])
    numbers = all(type(record[name]) in (int, float) and math.isfinite(record[name]) for name in _NUMBERS)
    return numbers and record["length"] >= 1 and all(0 <= record[name] < 2**63 for name in _COSTS)


def budget_text(budget: Record | None) -> str:
    if not budget:
        return "none" if budget is None else "default"
    units = {"simulations": "{:,} simulations", "steps": "{:,} steps", "seconds": "{:g} s"}
    return ", ".join(units[name].format(budget[name]) for name in LIMITS if name in budget)


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Describe how the settings in a file differ from those given now. `Provenance` compares the code."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        if _without_digests(old) != _without_digests(new):
            yield f"{path} is {_shown(old)} in the file and {_shown(new)} now"
        return
    for key in old | new:
        place = f"{path}.{key}" if path else key
        if key in old and key in new:
            yield from differences(old[key], new[key], place)
        else:
            yield f"{place} is {'in the file only' if key in old else 'not in the file'}"


def _without_digests(description: Any) -> Any:
    if isinstance(description, list):
        return list(map(_without_digests, description))
    if isinstance(description, dict):
        return {key: _without_digests(item) for key, item in description.items()}
    return _DIGEST.sub("", description) if isinstance(description, str) else description


def _shown(value: Any) -> str:
    text = "not set" if value is None else repr(value)
    return text if len(text) <= 120 else f"{text[:117]}..."
