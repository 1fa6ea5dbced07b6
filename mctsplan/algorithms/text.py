"""Algorithms as text: `uct:exploration=1.4,rollout.steps=20`."""

import inspect
from dataclasses import fields, replace
from functools import cache, lru_cache
from typing import Any

from mctsplan.algorithms.options import GROUPS, OPTIONAL_GROUPS, Algorithm, Macros
from mctsplan.algorithms.presets import PRESETS
from mctsplan.budget import Budget
from mctsplan.errors import SettingError, unknown_name

_WORDS = {"true": True, "false": False, "none": None}


def as_algorithm(algorithm: Any) -> Algorithm:
    """Accept an algorithm, its text, or a preset that was not called."""
    if isinstance(algorithm, Algorithm):
        return algorithm
    if isinstance(algorithm, str):
        return from_text(algorithm)
    if any(algorithm is preset for preset in PRESETS.values()):
        return algorithm()
    if isinstance(algorithm, Budget):
        raise SettingError(f"{algorithm} stands where the algorithm belongs. Write budget={algorithm}.")
    raise SettingError(
        f"algorithm={algorithm!r} is not valid. Give a preset or a name: {', '.join(PRESETS)}."
    )


@cache
def options_of(name: str) -> dict[str, Any]:
    """A preset's options as text names them, with their defaults."""
    options = {}
    for option, parameter in inspect.signature(PRESETS[name]).parameters.items():
        if option in GROUPS:
            for part in fields(GROUPS[option]):
                options[f"{option}.{part.name}"] = getattr(parameter.default, part.name, None)
        else:
            options[option] = parameter.default
    return options


@lru_cache
def from_text(text: str) -> Algorithm:
    name, _, rest = (part.strip() for part in text.partition(":"))
    name = name.lower().replace("_", "-")
    if name not in PRESETS:
        raise unknown_name("algorithm", name, PRESETS)
    defaults = inspect.signature(PRESETS[name]).parameters
    given: dict[str, Any] = {}
    seen = set()
    for item in filter(str.strip, rest.split(",")):
        option, equals, word = (part.strip() for part in item.partition("="))
        optional = option in GROUPS and option in defaults and GROUPS[option] in OPTIONAL_GROUPS
        whole_group = optional and word.lower() in _WORDS
        if option not in options_of(name) and not whole_group:
            raise unknown_name(f"option of {name}", option, options_of(name))
        if not equals or not word or option in seen:
            raise SettingError(
                f"{item.strip()!r} in {text!r} is not valid. Give each option once, as name=value."
            )
        seen.add(option)
        group, _, part = option.partition(".")
        if part:
            base: Any = given.get(group, defaults[group].default)
            given[group] = replace(base or GROUPS[group](), **{part: _value(word)})
        elif whole_group:
            present = given.get(option) or defaults[option].default or GROUPS[option]()
            given[option] = present if _value(word) else None
        else:
            given[option] = _value(word)
    return PRESETS[name](**given)


def to_text(algorithm: Algorithm) -> str:
    """The name, and the options that differ from the preset's defaults."""
    items: dict[str, Any] = {}
    for option, default in options_of(algorithm.name).items():
        group, _, part = option.partition(".")
        value = getattr(algorithm, group)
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
    words = ",".join(f"{option}={str(value).lower()}" for option, value in items.items())
    return f"{algorithm.name}:{words}" if words else algorithm.name


def _value(word: str) -> Any:
    for convert in (int, float):
        try:
            return convert(word)
        except ValueError:
            pass
    return _WORDS.get(word.lower(), word.lower())
