"""The package's errors. Each message gives the value, the rule and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class MctsplanError(Exception):
    """Base of every error that mctsplan raises itself."""


class SettingError(MctsplanError, ValueError):
    """A budget, an algorithm, an option or a name is not valid."""


class ProblemError(MctsplanError):
    """The environment or model cannot be planned in as it stands."""


class SnapshotError(ProblemError):
    """The problem's state cannot be saved and restored faithfully."""


class WorkerError(MctsplanError):
    """A worker died, or met an exception in the user's code, whose traceback is in the message."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> SettingError:
    """Build the error for a name that is not among the valid ones."""
    names = list(valid)
    close = get_close_matches(str(name), names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return SettingError(f"Unknown {kind} {name!r}.{guess} {choices}")
