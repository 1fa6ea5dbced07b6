"""The call of a preset that made an algorithm, and its text form."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any

from mctsplan.algorithms.options import GROUPS, Macros
from mctsplan.search.rules.interface import Rule


@cache
def text_options(preset: Callable[..., Any]) -> dict[str, Any]:
    """A preset's options as text names them, with their defaults."""
    options = {}
    for option, parameter in inspect.signature(preset).parameters.items():
        if option in GROUPS:
            for part in fields(GROUPS[option]):
                options[f"{option}.{part.name}"] = getattr(parameter.default, part.name, None)
        else:
            options[option] = parameter.default
    return options


@dataclass(frozen=True, eq=False)
class Origin:
    """A preset and all its arguments."""

    name: str
    preset: Callable[..., Any]
    options: Mapping[str, Any]
    references: Mapping[str, str] = field(default_factory=dict)
    """For an option that holds a rule, the `file.py:Name` by which it was given."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Origin) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Any, ...]:
        """A rule counts by its identity: two that are equal now may be changed apart."""
        return self.name, *(
            id(value) if isinstance(value, Rule) else value for value in self.options.values()
        )

    def __str__(self) -> str:
        """The name, and the options that differ from the preset's defaults."""
        words = ",".join(f"{option}={word}" for option, word in self._changed.items())
        return f"{self.name}:{words}" if words else self.name

    @cached_property
    def _changed(self) -> dict[str, Any]:
        """The options that differ, as words. A rule stays an object, since its attributes may change."""
        items: dict[str, Any] = {}
        for option, default in text_options(self.preset).items():
            group, _, part = option.partition(".")
            value = self.options[group]
            if part and value is None:
                if default is not None:
                    items[group] = None
            elif isinstance(value, Macros):
                if value == Macros():
                    items[group] = True
                elif getattr(value, part) != getattr(Macros, part):
                    items[option] = getattr(value, part)
            elif (value := getattr(value, part) if part else value) != default:
                items[option] = value
        words = {
            key: value if isinstance(value, Rule) else str(value).lower() for key, value in items.items()
        }
        return words | dict(self.references)
