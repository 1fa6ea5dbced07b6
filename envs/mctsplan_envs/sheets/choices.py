"""The user's `--ignore` and `--column` flags, and how messages suggest them."""

import re
import shlex
from collections.abc import Iterable, Mapping

from mctsplan_envs.common.wording import printable
from mctsplan_envs.sheets.headers import MEANINGS, Meaning, alphanumeric, meaning

ASSIGNED = -1
"""The rank of a meaning that `--column` gave."""

_SAFE_IN_QUOTES = re.compile(r'[^"$`\\!]*')


class Choices:
    """The flags that were given. Case and spacing in names do not matter, and "column 4" names a position."""

    def __init__(self, ignore: Iterable[str] = (), columns: Mapping[str, str] | None = None) -> None:
        self.ignore = {name_key(name): name for name in ignore}
        self.columns = {str(role): str(header) for role, header in (columns or {}).items()}
        self._roles = {name_key(header): alphanumeric(role) for role, header in self.columns.items()}

    def ignores(self, name: str, position: int | None = None) -> bool:
        return bool(self.ignore) and any(key in self.ignore for key in keys_of(name, position))

    def meaning(self, kind: str, header: str, position: int) -> Meaning | None:
        if self.ignores(header, position):
            return None
        for key in keys_of(header, position) if self._roles else ():
            if known := MEANINGS[kind].get(self._roles.get(key, "")):
                return Meaning(known.role, ASSIGNED, certain=True)
        return meaning(kind, header)


def name_key(name: str) -> str:
    return " ".join(printable(name).casefold().split())


def by_place(position: int) -> str:
    return f"column {position + 1}"


def keys_of(name: str, position: int | None) -> list[str]:
    return [name_key(name)] if position is None else [name_key(name), by_place(position)]


def flag(option: str, name: str, role: str = "") -> str:
    """A flag, quoted for pasting into a shell. Double quotes are preferred, as Windows accepts them too."""
    name = " ".join(printable(name).split())
    if not re.fullmatch(r"\w+", name):
        name = f'"{name}"' if _SAFE_IN_QUOTES.fullmatch(name) else shlex.quote(name)
    joint = "=" if not role and name[1:].startswith("-") else " "
    return f"--{option}{joint}{role}{'=' if role else ''}{name}"
