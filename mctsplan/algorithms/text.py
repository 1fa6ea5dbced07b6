"""Algorithms from text: `uct:exploration=1.4,rollout.steps=20`, or a user's `file.py:name`."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.options import GROUPS, OPTIONAL_GROUPS
from mctsplan.algorithms.origin import text_options
from mctsplan.algorithms.presets import PRESETS, uct
from mctsplan.algorithms.rules import KINDS, is_reference
from mctsplan.budget import Budget
from mctsplan.errors import SettingError, unknown_name
from mctsplan.loading import load_object

_WORDS = {"true": True, "false": False, "none": None}
_REFERENCE = re.compile(r"(.+?\.py(?::\w+|$)|[\w.]+:\w+)(?::(.*))?")
"""`file.py:name` or `module:name`, and perhaps options."""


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
    for option in _options_for(algorithm):
        raise SettingError(
            f"{algorithm!r} is a rule, and not an algorithm. Write mctsplan.uct({option}=...)."
        )
    raise SettingError(
        f"algorithm={algorithm!r} is not valid. Give a preset or a name: {', '.join(PRESETS)}."
    )


def options_of(name: str) -> dict[str, Any]:
    """A preset's options as text names them, with their defaults."""
    return text_options(PRESETS[name])


def from_text(text: str) -> Algorithm:
    name, _, options = text.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name in PRESETS:  # what a file names may change, so only the rest is cached
        return (_from_preset.__wrapped__ if is_reference(options) else _from_preset)(name, options, text)
    if found := _REFERENCE.fullmatch(text.strip()):
        return replace(_from_users_code(found[1], found[2] or "", text), label=text.strip())
    raise unknown_name("algorithm", name, PRESETS)


@lru_cache
def _from_preset(name: str, options: str, text: str) -> Algorithm:
    defaults = inspect.signature(PRESETS[name]).parameters
    given: dict[str, Any] = {}
    optional = [option for option in defaults if GROUPS.get(option) in OPTIONAL_GROUPS]
    for option, word in _items(options, text, name, [*options_of(name), *optional]):
        group, _, part = option.partition(".")
        value = word if is_reference(word) else _value(word.lower())
        if part:
            base: Any = given.get(group, defaults[group].default)
            given[group] = replace(base or GROUPS[group](), **{part: value})
        elif option in optional and word.lower() not in _WORDS:
            raise unknown_name(f"option of {name}", option, options_of(name))
        elif option in optional:
            given[option] = (
                (given.get(option) or defaults[option].default or GROUPS[option]()) if value else None
            )
        else:
            given[option] = value
    return PRESETS[name](**given)


def _from_users_code(reference: str, options: str, text: str) -> Algorithm:
    """It may name an algorithm, a rule for `uct`, or a function or class that makes either."""
    made = load_object(reference, "name")
    parameters = inspect.signature(made).parameters if callable(made) else {}
    given = {option: _value(word) for option, word in _items(options, text, reference, list(parameters))}
    if callable(made):
        try:
            inspect.signature(made).bind(**given)
        except TypeError as error:
            raise SettingError(
                f"{reference} is {error}. Give it in the text: {reference}:name=value."
            ) from None
        made = made(**given)
    if roles := _options_for(made):
        return uct(**dict.fromkeys(roles, made))
    if not isinstance(made, Algorithm):
        raise SettingError(
            f"{reference} gives {made!r}, which is not an algorithm. Name a function that returns one, "
            "such as mctsplan.uct(selection=...), or a subclass of mctsplan.Selection."
        )
    return made


def _options_for(rule: Any) -> list[str]:
    kind = rule if isinstance(rule, type) else type(rule)
    return [option for option, base in KINDS.items() if issubclass(kind, base)]


def _items(options: str, text: str, owner: str, known: list[str]) -> Iterator[tuple[str, str]]:
    seen = set()
    for item in filter(str.strip, options.split(",")):
        option, equals, word = (part.strip() for part in item.partition("="))
        if option not in known:
            raise unknown_name(f"option of {owner}", option, [name for name in known if name not in GROUPS])
        if not equals or not word or option in seen:
            raise SettingError(
                f"{item.strip()!r} in {text!r} is not valid. Give each option once, as name=value."
            )
        seen.add(option)
        yield option, word


def _value(word: str) -> Any:
    for convert in (int, float):
        try:
            return convert(word)
        except ValueError:
            pass
    return _WORDS.get(word.lower(), word)
