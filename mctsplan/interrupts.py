"""Ctrl-C waits for a moment at which it breaks nothing.

Python raises `KeyboardInterrupt` between any two calls: while an environment is being put back, or between
moving an array and telling compiled code where it went. Some libraries lose it or turn it into another error.
"""

import _signal  # the same functions in `signal` take as long as 200 simulations
import _thread
import ctypes
import gc
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_FRAGILE_FUNCTIONS = {"__enter__", "__exit__", "__del__", "_find_and_load"}
_HARMLESS_PASSES = {f"numba.core.{name}" for name in ("analysis", "byteflow", "controlflow", "ir", "ssa")}
"""Where numba can be interrupted. Elsewhere, it may be left unable to compile in this process."""
_COMPILING_SECONDS, _FRAGILE_SECONDS, _BUSY_SECONDS = 30.0, 3.0, 0.5
"""The longest waits, so that code that is stuck can still be stopped."""
_RETRY_SECONDS = 1e-3


class TimelyCtrlC:
    """In this context, Ctrl-C waits while a context is entered or left, a module loads, or numba works.

    With `waits_for_end` it also waits for the context to end, or for the function `safe_in` to be running.
    A program's own handler of the signal is left alone.
    """

    _pressed_at: float | None = None

    def __init__(self, *, waits_for_end: bool = False, safe_in: Callable[..., Any] | None = None) -> None:
        self._waits_for_end, self._safe_code = waits_for_end, safe_in and safe_in.__code__
        self._before: Any = None

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():
            handler = _signal.getsignal(signal.SIGINT)
            if handler is signal.default_int_handler or isinstance(handler, TimelyCtrlC):
                self._before = _signal.signal(signal.SIGINT, self)

    def __exit__(self, *_: object) -> None:
        if self._before:
            _signal.signal(signal.SIGINT, self._before)
        if self._before is signal.default_int_handler and TimelyCtrlC._pressed_at:
            TimelyCtrlC._pressed_at = None
            for _tick in range(int(_FRAGILE_SECONDS / _RETRY_SECONDS)):  # wait for the repeated signal
                time.sleep(_RETRY_SECONDS)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        now = time.monotonic()
        TimelyCtrlC._pressed_at = TimelyCtrlC._pressed_at or now
        if now - TimelyCtrlC._pressed_at >= self._patience(frame):
            TimelyCtrlC._pressed_at = None
            raise KeyboardInterrupt
        _thread.start_new_thread(_press_again, (threading.get_ident(),))  # `Thread` takes locks

    def _patience(self, innermost: FrameType | None) -> float:
        frames = [frame for frame, _ in traceback.walk_stack(innermost)]
        is_fragile = any(frame.f_code.co_name in _FRAGILE_FUNCTIONS for frame in frames)
        modules = [str(frame.f_globals.get("__name__")) for frame in frames]
        if any(name.startswith(("numba.", "llvmlite.")) for name in modules):
            return 0.0 if modules[0] in _HARMLESS_PASSES and not is_fragile else _COMPILING_SECONDS
        if is_fragile:
            return _FRAGILE_SECONDS
        is_safe = not self._waits_for_end or any(one.f_code is self._safe_code for one in frames)
        return 0.0 if is_safe else _BUSY_SECONDS


@contextmanager
def garbage_collector_paused(wanted: bool) -> Iterator[None]:
    pauses = wanted and gc.isenabled()
    if pauses:
        gc.disable()
    try:
        yield
    finally:
        if pauses:
            gc.enable()


def came_from(error: BaseException, function: Callable[..., Any]) -> bool:
    """Whether `function` is in the error's traceback."""
    return any(frame.f_code is function.__code__ for frame, _ in traceback.walk_tb(error.__traceback__))


def end_threads(threads: Iterable[threading.Thread]) -> None:
    """Raise `SystemExit` in those that still run. A model that is stuck gets it within a second."""
    for thread in set(threads).intersection(threading.enumerate()):
        identity = ctypes.c_ulong(thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(SystemExit))


def _press_again(main_thread: int) -> None:
    time.sleep(_RETRY_SECONDS)
    if hasattr(signal, "pthread_kill"):  # only a real signal ends a blocking call
        signal.pthread_kill(main_thread, signal.SIGINT)
    else:
        _thread.interrupt_main()
