"""Keeps simulated steps from printing, logging and changing files.

What a step prints, logs or writes through `open` is discarded. An audit hook refuses any other change outside
the process before it happens. Both apply only below a function marked `simulated`, so that the user's
policies and the program's other threads are left alone.
"""

import builtins
import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath
from types import CodeType, FrameType
from typing import Any, TypeVar

from mctsplan.errors import SnapshotError

F = TypeVar("F", bound=Callable[..., Any])

_FILE_EVENTS = {
    "open": "writes to",
    "sqlite3.connect": "opens the database",
    "os.mkdir": "makes the folder",
    **dict.fromkeys(("os.remove", "os.rmdir", "shutil.rmtree"), "deletes"),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), "moves or links"),
    **dict.fromkeys(("os.truncate", "os.chmod", "os.chown", "os.utime"), "changes"),
}
_PROCESS_EVENTS = {
    "os.chdir": "changes the working directory to",
    **dict.fromkeys(("os.putenv", "os.unsetenv"), "changes the environment variable"),
}
_REMOTE_EVENTS = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn"), "runs the program"),
    **dict.fromkeys(("socket.connect", "socket.sendto"), "sends to"),
}
_TEMPORARY = ("tempfile.mkstemp", "tempfile.mkdtemp")
_EFFECTS = {**_FILE_EVENTS, **_PROCESS_EVENTS, **_REMOTE_EVENTS}
_EVENTS = frozenset({*_EFFECTS, *_TEMPORARY})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_EXEMPT_LIBRARIES = frozenset({"importlib", "numba", "joblib", "threadpoolctl", "platform", "ctypes"})
"""Libraries that write caches or run a program on first use, which is no effect of the user's step."""

_SIMULATED: set[CodeType] = set()
_UNSIMULATED: set[CodeType] = set()


def simulated(function: F) -> F:
    """Mark a function as one that runs the user's code in a simulation. Calling it costs no more."""
    _SIMULATED.add(function.__code__)
    return function


def unguarded(function: F) -> F:
    """Lift the guard while this function runs, as for the user's clone and restore.

    Steps that are simulated in place may then write to the files that it has written.
    """
    _UNSIMULATED.add(function.__code__)
    return function


@dataclass
class _Guard:
    """The state of one `no_side_effects` context."""

    name: str
    in_place: bool
    allowed: set[str] = field(default_factory=set)
    """Temporary files and folders, and the files that the user's restore puts back."""
    discarded: set[str] = field(default_factory=set)
    refusal: SnapshotError | None = None
    is_over: bool = False


class _Thread(threading.local):
    guard: _Guard | None = None


_THREAD = _Thread()


@contextmanager
def no_side_effects(name: str, *, in_place: bool = False) -> Iterator[None]:
    """Guard this thread's simulations of the problem `name`.

    `in_place` allows calls to other processes, whose state the user's own clone and restore must cover.
    """
    _install_hook()
    outer = _THREAD.guard
    guard = _Guard(name, in_place or outer.in_place, outer.allowed) if outer else _Guard(name, in_place)
    try:
        _THREAD.guard = guard
        with _MUTING:
            yield
    except Exception:
        if guard.refusal is None:
            raise
    finally:
        _THREAD.guard, guard.is_over = outer, True
    if guard.refusal:  # the user's code may have caught it, or raised another error in its place
        raise guard.refusal


def refusal(name: str, effect: str) -> SnapshotError:
    return SnapshotError(
        f"{name} {effect} as it plays, and simulations would do so too. Move that into the loop that plays "
        "the real episode. Simulations discard only print(), logging, and files that they open() to write."
    )


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _is_simulating() -> bool:
    if _THREAD.guard is None or _THREAD.guard.is_over:
        return False
    marks = (
        frame.f_code for frame in _frames() if frame.f_code in _SIMULATED or frame.f_code in _UNSIMULATED
    )
    return next(marks, None) in _SIMULATED


def _is_exempt() -> bool:
    for frame in _frames():
        if frame.f_code in _SIMULATED:
            break
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _EXEMPT_LIBRARIES:
            return True
    return False


@cache
def _install_hook() -> None:
    """An audit hook cannot be removed, so it is installed only once Python code is simulated."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or (guard := _THREAD.guard) is None:
        return
    target = arguments[1] if event.startswith("socket.") else arguments[0]
    if isinstance(target, int):  # a descriptor was checked when it was opened
        return
    target = os.fsdecode(target) if isinstance(target, bytes | os.PathLike) else str(target)
    effect = _EFFECTS.get(event)
    if event == "open" and not arguments[2] & _WRITING:
        if not guard.discarded or os.path.abspath(target) not in guard.discarded:
            return
        effect = "keeps state in the file"
    if event in _TEMPORARY or (event in _FILE_EVENTS and guard.in_place and not _is_simulating()):
        guard.allowed.add(os.path.abspath(target))
    elif _is_forbidden(event, target, guard):
        guard.refusal = guard.refusal or refusal(guard.name, f"{effect} {target!r}")
        raise guard.refusal


def _is_forbidden(event: str, target: str, guard: _Guard) -> bool:
    return _is_simulating() and not _is_harmless(event, target, guard) and not _is_exempt()


def _is_harmless(event: str, target: str, guard: _Guard) -> bool:
    if event not in _FILE_EVENTS:
        return guard.in_place and event in _REMOTE_EVENTS
    if event == "sqlite3.connect" and (target in ("", ":memory:") or "mode=ro" in target):
        return True
    if target == os.devnull or (event == "os.mkdir" and os.path.isdir(target)):
        return True
    path = PurePath(os.path.abspath(target))
    is_temporary = any(frame.f_globals.get("__name__") == "tempfile" for frame in _frames())
    is_allowed = not guard.allowed.isdisjoint(map(str, (path, *path.parents)))
    return is_temporary or is_allowed


class MutedStream:
    """A text stream that drops what simulations write to it."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("stream"), name)

    def write(self, text: str) -> int:
        return len(text) if _is_simulating() else int(self.stream.write(text) or 0)

    @property
    def buffer(self) -> Any:
        return MutedStream(self.stream.buffer)

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)


def _discarding_open(real: Any) -> Any:
    def discarding(file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
        guard = _THREAD.guard
        if guard and not isinstance(file, int) and "r" not in mode and "+" not in mode:
            path = os.fsdecode(file)
            if _is_forbidden("open", path, guard):
                guard.discarded.add(os.path.abspath(path))
                file, mode = os.devnull, mode.replace("x", "w")
        return real(file, mode, *more, **options)

    return discarding


def _discarding_dispatch(real: Any) -> Any:
    @unguarded
    def deliver(logger: logging.Logger, record: logging.LogRecord) -> None:
        real(logger, record)

    def discarding(logger: logging.Logger, record: logging.LogRecord) -> None:
        if logger.name == "mctsplan" or not _is_simulating():
            deliver(logger, record)

    return discarding


def _discarding_call(real: Any) -> Any:
    return lambda *arguments: None if _is_simulating() and not _is_exempt() else real(*arguments)


def _guarding_start(real: Any) -> Any:
    """A thread that a simulated step starts is guarded too, until the search ends."""

    def start(thread: threading.Thread) -> None:
        guard, run = _THREAD.guard, thread.run

        @simulated
        def guarded() -> None:
            _THREAD.guard = guard
            run()

        if _is_simulating():
            thread.run = guarded  # type: ignore[method-assign]
        real(thread)

    return start


_OUTPUTS: list[tuple[Any, str, Callable[[Any], Any]]] = [
    (sys, "stdout", MutedStream),
    (sys, "stderr", MutedStream),
    (builtins, "open", _discarding_open),
    (io, "open", _discarding_open),
    (logging.Logger, "callHandlers", _discarding_dispatch),
    (logging.Logger, "addHandler", _discarding_call),
    (threading.Thread, "start", _guarding_start),
]


class Filters:
    """Replaces attributes with filtered versions for as long as any thread is in this context."""

    def __init__(self, targets: list[tuple[Any, str, Callable[[Any], Any]]]) -> None:
        self._targets, self._lock, self._users = targets, threading.Lock(), 0
        if hasattr(os, "register_at_fork"):  # a thread that held the lock does not exist in the child
            os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.Lock()))
        self._filters: list[tuple[Any, Any]] = [(None, None)] * len(targets)
        """Each original and its filter. They are kept alive, since print() does not own its stream."""

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            for index, (owner, name, make) in enumerate(self._targets):
                present, (real, filtered) = getattr(owner, name), self._filters[index]
                if present is not None and present is not filtered:
                    if present is not real:
                        self._filters[index] = present, make(present)
                    setattr(owner, name, self._filters[index][1])

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            for (owner, name, _make), (real, filtered) in zip(self._targets, self._filters, strict=True):
                if self._users == 0 and getattr(owner, name) is filtered:
                    setattr(owner, name, real)


_MUTING = Filters(_OUTPUTS)
