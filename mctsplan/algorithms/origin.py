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


@dataclass(frozen=True)
class Origin:
    """A preset and all its arguments."""

    name: str
    preset: Callable[..., Any]
    options: Mapping[str, Any]
    references: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For an option that holds a rule, the `file.py:Name` by which it was given."""

    def __hash__(self) -> int:
        return hash((self.name, *(value for value in self.options.values() if not isinstance(value, Rule))))

    def __str__(self) -> str:
        """The name, and the options that differ from the preset's defaults."""
        words = ",".join(f"{option}={word}" for option, word in self._changed.items())
        return f"{self.name}:{words}" if words else self.name

    @cached_property
    def _changed(self) -> dict[str, Any]:
        """A rule is left as it is, since its attributes may change."""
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
