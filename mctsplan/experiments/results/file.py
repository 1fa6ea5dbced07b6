"""A comparison's results file, in JSON Lines: a header, then a line for each episode as it ends.

Each line is written in one unbuffered call, so a killed run can leave only its last line incomplete.
"""

import codecs
import errno
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any

from mctsplan.errors import MctsplanError, SettingError
from mctsplan.experiments.results.records import (
    Condition,
    Record,
    condition_of_record,
    conditions_of,
    differences,
    is_valid_record,
)
from mctsplan.notices import notify
from mctsplan.saving import reading, require_readable

_FORMAT, _VERSION = "mctsplan compare", 1
_OPENING = json.dumps({"format": _FORMAT, "version": _VERSION}).encode()[:-1] + b","
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
_MOST_DIFFERENCES = 6
_ENCODER = json.JSONEncoder(allow_nan=False)


@dataclass
class Contents:
    """Everything that a results file holds."""

    settings: Record
    libraries: list[dict[str, str]]
    """The versions at the start. A file of release 0.1.0 may have those of a later resume too."""
    code: dict[str, str] | None = None
    """Digests of the code behind the episodes, by name. A file of release 0.1.0 has none."""
    files: dict[str, str | None] = field(default_factory=dict)
    """Digests of the data files that were read, by path; None for one that the run wrote to."""
    episodes: list[Record] = field(default_factory=list)


def load(path: Path) -> Contents:
    """Read a file, which a run may be writing meanwhile."""
    with reading(path, "Give a file of results."):
        contents, _ = _parse(path, path.read_bytes())
    if contents is None:
        raise SettingError(f"{path} holds no results yet. Run the comparison that writes it.")
    return contents


class ResultsFile:
    """A results file that this run has locked, and appends to."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self._path, self._file = path, file

    def resume(self, fresh: Contents, require_same_code: Callable[[Path, Contents], None]) -> Contents:
        """Return what the file holds, or start it with `fresh` if it is empty.

        The file is changed only if it is valid, and has the same settings and code as this run.
        """
        self._file.seek(0)
        data = self._file.readall()
        contents, length = _parse(self._path, data)
        if contents:
            _require_same(self._path, contents.settings, fresh.settings)
            require_same_code(self._path, contents)
        if length < len(data):
            self._file.truncate(length)
        if contents is None:
            header = {"format": _FORMAT, "version": _VERSION, "settings": fresh.settings}
            header |= {"libraries": fresh.libraries[0], "code": fresh.code}
            self.add(header | ({"files": fresh.files} if fresh.files else {}))
            return fresh
        if not data[:length].endswith(b"\n"):
            self._write(b"\n")
        contents.settings = fresh.settings  # equal, but perhaps in another order
        return contents

    def add(self, line: Record) -> None:
        self._write(_ENCODER.encode(line).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise _unwritable(self._path, error) from None


@contextmanager
def opened(path: Path) -> Iterator[ResultsFile]:
    if path.exists() and not path.is_file():
        raise SettingError(f"{path} is not a file. Give the results a file, such as results.jsonl.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = FileIO(path, "a+")
    except OSError as error:
        raise SettingError(f"{path} cannot be written ({error.strerror}). Give another place.") from None
    with file:
        _lock(path, file)
        yield ResultsFile(path, file)
        try:
            os.fsync(file.fileno())  # a network disk may report only now that it is full
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> MctsplanError:
    return MctsplanError(
        f"{path} cannot be written ({error.strerror}). The episodes in it are kept: "
        "make room or move the file, and run again to resume."
    )


def _lock(path: Path, file: FileIO) -> None:
    """The operating system releases this lock when the process ends, even if it is killed."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(2**31 - 2)  # a locked byte cannot be read, so take one past the end
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise SettingError(
            f"{path} is being written by another run. Wait for it to end, or give another file."
        ) from None
    except OSError:
        notify(f"The disk of {path} has no locks. See that no other run writes that file meanwhile.")


def listing(found: list[str]) -> str:
    more = f"; and {len(found) - _MOST_DIFFERENCES} more" if len(found) > _MOST_DIFFERENCES else ""
    return "; ".join(found[:_MOST_DIFFERENCES]) + more


def _require_same(path: Path, old: Record, new: Record) -> None:
    if found := list(differences(old, new)):
        raise SettingError(
            f"{path} holds a comparison with other settings: {listing(found)}. "
            "Give the same settings to resume it, or another file."
        )


def _parse(path: Path, data: bytes) -> tuple[Contents | None, int]:
    """Return the contents (None without a header), and the length without an incomplete last line."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise SettingError(f"{path} is in UTF-16, and results are in UTF-8. Save it as UTF-8.")
    lines = [(number, line) for number, line in enumerate(data.splitlines(), 1) if line.strip()]
    length = len(data)
    if lines and _is_cut_short(lines[-1][1], b"{" if len(lines) > 1 else _OPENING):
        number, partial = lines.pop()
        length = data.rindex(partial)
        if length + len(partial) < len(data):  # it has a line ending, so something other than a kill cut it
            notify(f"{path}, line {number}, is not whole, and was left out.")
    if not lines:
        return None, 0
    contents = _header(path, *lines[0])
    conditions = conditions_of(contents.settings)
    seen: dict[tuple[Condition, int], int] = {}
    for number, line in lines[1:]:
        try:
            record = json.loads(line)
            if record.keys() == {"libraries"}:
                contents.libraries.append(dict(record["libraries"]))
                continue
            if record.keys() == {"files"}:
                contents.files |= record["files"]
                continue
            condition, seed = condition_of_record(record), record["seed"]
            is_valid = type(seed) is int and seed in conditions[condition] and is_valid_record(record)
        except _MALFORMED:
            is_valid = False
        if not is_valid:
            raise SettingError(
                f"{path}, line {number}, is not an episode of this comparison. "
                "Delete the line; a run plays any episode that is missing."
            )
        if seen.setdefault((condition, seed), number) != number:
            raise SettingError(
                f"{path}, line {number}, repeats the episode of line {seen[condition, seed]}. "
                "Delete one of them."
            )
        contents.episodes.append(record)
    return contents, length


def _is_cut_short(line: bytes, opening: bytes) -> bool:
    """Whether the line is only the start of one that we wrote. A power cut can pad it with zeros."""
    start = line.rstrip(b"\0")
    if start == line:
        with suppress(*_MALFORMED):
            json.JSONDecoder().raw_decode(line.decode("utf-8-sig").lstrip())
            return False
    return start.startswith(opening) or opening.startswith(start)


def _header(path: Path, number: int, line: bytes) -> Contents:
    header: Any = None
    with suppress(*_MALFORMED):
        header = json.loads(line)
    if not (isinstance(header, dict) and header.get("format") == _FORMAT) and not line.startswith(_OPENING):
        raise SettingError(
            f"{path} is not a file of results: it does not start with the header that compare writes. "
            "It was left as it is. Give another file."
        )
    if header and type(header.get("version")) is int:
        require_readable(path, header["version"], _VERSION)
    with suppress(*_MALFORMED):
        if header["version"] == _VERSION and sum(map(len, conditions_of(header["settings"]).values())):
            code = (
                {name: str(digest) for name, digest in header["code"].items()} if "code" in header else None
            )
            return Contents(
                header["settings"], [dict(header["libraries"])], code, dict(header.get("files", {}))
            )
    raise SettingError(f"{path}, line {number}: the header is damaged. Restore it, or give another file.")
