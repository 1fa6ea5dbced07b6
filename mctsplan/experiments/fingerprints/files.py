"""The data files that a run reads, as Python's audit events show them."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from mctsplan.experiments.fingerprints.libraries import TOOLKIT
from mctsplan.native.cache import folder as compile_cache
from mctsplan.workers.user_code import file_of, is_installed

_SOURCE_READERS = ("tokenize", "linecache")
"""These read source for tracebacks and warnings. Source is fingerprinted as code, not as data."""


@dataclass
class FileUse:
    """The files that were opened. Relative paths stay relative, so that the folder can be moved."""

    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


class _Watch(threading.local):
    use: FileUse | None = None


_watch = _Watch()


@contextmanager
def watching_files(use: FileUse) -> Iterator[None]:
    _add_hook()
    outer, _watch.use = _watch.use, use
    try:
        yield
    finally:
        _watch.use = outer


@cache
def _add_hook() -> None:
    """Cached so that it runs once, because an audit hook cannot be removed."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or (use := _watch.use) is None or isinstance(arguments[0], int):
        return
    path, flags = os.fsdecode(arguments[0]), arguments[2]
    if flags & (os.O_WRONLY | os.O_RDWR):
        use.written.add(path)
    elif path.endswith(".pyc"):
        with suppress(ValueError):  # bytecode without a source
            path = source_from_cache(path)
        use.read.add(path)
    elif (caller := sys._getframe().f_back) is None or caller.f_globals.get(
        "__name__"
    ) not in _SOURCE_READERS:
        use.read.add(path)


def is_data(path: str) -> bool:
    """Whether it is a file of the user's. The script and the libraries are fingerprinted as code."""
    if not os.path.isfile(path) or "__pycache__" in path or path == file_of(sys.modules.get("__main__")):
        return False
    whole, packages = os.path.realpath(path), (sys.modules.get(name) for name in TOOLKIT)
    others = [
        str(compile_cache()),
        *(package.__path__[0] for package in packages if package),
        "/proc",
        "/sys",
    ]
    return not is_installed(whole) and not any(
        Path(whole).is_relative_to(os.path.realpath(one)) for one in others
    )


def digest_of(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
