"""A file's text as numbered lines, and errors that point into it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.common.data import LARGEST
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.common.wording import printable

# Stricter than float(), which takes "nan", "1_0" and the digits of any script.
NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")

IF_CUT_OFF = "or copy the file again if it was cut off"
RESTORE = "If the file was cut off, copy it again; otherwise correct the count."

_HEAD_LINES = 200
_LISTED = 100


@dataclass(frozen=True)
class Line:
    """One line of a file. Its methods parse numbers, and raise errors that name the line."""

    path: str
    number: int
    text: str

    @cached_property
    def words(self) -> list[str]:
        return self.text.split()

    @property
    def holds_data(self) -> bool:
        """Whether at least half of its words are numbers. One mistyped number should not make it prose."""
        words = self.words[:20]
        numbers = [bool(NUMBER.fullmatch(word)) for word in words]
        return 2 * sum(numbers) + numbers[0] > len(words)

    def error(self, message: str) -> SettingError:
        return SettingError(f"{self.path}, line {self.number}: {message}")

    def value(self, word: str, name: str) -> float:
        """The number that `word` spells; an int if it is whole."""
        if not NUMBER.fullmatch(word):
            hint = "with a decimal point and no commas" if "," in word else "in digits, without a unit"
            raise self.error(f"{name} {quoted(word)} is not a number. Write it {hint}, such as 12 or 1.5.")
        value = float(word)
        if abs(value) > LARGEST:
            raise self.error(f"{name} {quoted(word)} is beyond {LARGEST:.0e}. Use a larger unit.")
        return int(value) if value.is_integer() else value

    def amount(self, word: str, name: str) -> float:
        value = self.value(word, name)
        if value < 0:
            raise self.error(f"{name} {word} is negative. Give 0 or more.")
        return value

    def positive(self, word: str, name: str) -> float:
        value = self.value(word, name)
        if value <= 0:
            raise self.error(f"{name} {word} is not valid. Give a number above 0.")
        return value

    def whole(self, word: str, name: str, least: int = 0) -> int:
        value = self.value(word, name)
        if not isinstance(value, int) or value < least:
            raise self.error(f"{name} {word} is not valid. Give a whole number, {least} or more.")
        return value

    def require_at_most(self, count: int, most: int, things: str) -> None:
        if count > most:
            raise self.error(
                f"{count:,} {things} are more than the limit of {most:,}. Solve the problem in parts."
            )


@dataclass(frozen=True)
class Source:
    """A file's text, or a passage of it, with "\\n" for line ends."""

    path: str
    text: str
    start: int = 1
    ignored: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    """Readers append their remarks to these two lists, which are then copied to the model."""

    def __iter__(self) -> Iterator[Line]:
        """The lines that hold more than a `#` comment."""
        number, seen = self.start, 0
        for match in re.finditer(r"[^\n]+", self.text):
            number, seen = number + self.text.count("\n", seen, match.start()), match.end()
            if content := match[0].partition("#")[0].strip():
                yield Line(self.path, number, content)

    @cached_property
    def head(self) -> list[Line]:
        """The first lines, from which the format is recognised."""
        return list(islice(self, _HEAD_LINES))

    @property
    def end(self) -> Line:
        """The last line, for errors about something that is missing."""
        return Line(self.path, self.start + self.text.rstrip().count("\n"), "")


@contextmanager
def locating_errors(lines: Sequence[Line]) -> Iterator[None]:
    """Add to a model's `InstanceError` the file's name, and the line of the job, stop or row at fault."""
    try:
        yield
    except InstanceError as error:
        if error.item:
            raise lines[error.item[0]].error(str(error)) from None
        raise SettingError(f"{lines[0].path}: {error}") from None


def accept_only(path: str, options: dict[str, Any], kind: str, *accepted: str) -> None:
    for name in options:
        if name not in accepted:
            flag = "column" if name == "columns" else name
            raise SettingError(f"{path}: --{flag} does not apply to {kind}. Leave it out.")


def choose(path: str, names: Sequence[str], wanted: object) -> int:
    """The position of the instance that `wanted` names or numbers. An instance's name may be empty."""
    if wanted is None and len(names) == 1:
        return 0
    key = str(wanted).strip().casefold()
    labels = [name or str(number) for number, name in enumerate(names, 1)]
    for keys in [label.casefold() for label in labels], [str(place + 1) for place in range(len(names))]:
        if wanted is not None and key in keys:
            return keys.index(key)
    if len(names) == 1:
        raise SettingError(f"{path} holds one instance, and {wanted!r} is not it. Leave --instance out.")
    fault = "" if wanted is None else f", and {wanted!r} is none of them"
    listing = ", ".join(labels[:_LISTED]) + (", ..." if len(labels) > _LISTED else "")
    how = "its name or its number from 1" if any(names) else "its number"
    raise SettingError(
        f"{path} holds {len(names):,} instances{fault}. Choose one with --instance, by {how}: {listing}."
    )


def quoted(text: str) -> str:
    shown = printable(text[:40])
    return f'"{shown}..."' if len(text) > 40 else f'"{shown}"'
