"""Running an experiment on the real environment in a forked process, where it can do no harm."""

import mmap
import os
import select
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import numpy as np

from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.python_state.introspection import walk
from mctsplan.threads import ignoring_warnings, use_one_thread

_PATIENCE = 5.0
"""Seconds, beyond ten times what the experiment is expected to take."""
_STALLED: set[type] = set()
"""Environments that have hung in a fork, as they do if they wait for a thread."""


def ask_a_fork(question: Callable[[], bytes], stack: WrapperStack, seconds: float) -> bytes:
    """What `question` returns in a forked process. Empty if it cannot be run there, fails or hangs."""
    if not _can_fork(stack):
        return b""
    reading, writing = os.pipe()
    with ignoring_warnings():  # Python warns that a fork with threads may hang, hence the deadline
        child = os.fork()
    if child == 0:
        _serve(question, stack, writing)
    os.close(writing)
    try:
        if select.select([reading], [], [], _PATIENCE + 10 * seconds)[0]:
            return b"".join(iter(partial(os.read, reading, 1 << 20), b""))
        _STALLED.add(type(stack.core))
        return b""
    finally:
        os.close(reading)
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _can_fork(stack: WrapperStack) -> bool:
    if not hasattr(os, "fork") or type(stack.core) in _STALLED or stack.reach.uses("jax"):
        return False
    parts = walk([*stack.layers, *(variable.read() for variable in stack.reach.outside)])
    return not any(_is_shared_memory(part) or isinstance(part, threading.Thread | Executor) for part in parts)


def _is_shared_memory(value: Any) -> bool:
    """A fork would write through it to the real environment."""
    while isinstance(value, np.ndarray | memoryview):
        value = value.base if isinstance(value, np.ndarray) else value.obj
    is_ctypes = hasattr(type(value), "_b_base_") and not value._b_needsfree_
    return is_ctypes or isinstance(value, mmap.mmap) or type(value).__module__.startswith("multiprocessing")


def _serve(question: Callable[[], bytes], stack: WrapperStack, pipe: int) -> NoReturn:
    """Run in the child, after cutting it off from every open file, window and connection."""
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {pipe, nowhere}:
            os.dup2(nowhere, descriptor)
        if stack.reach.calls_unread_code:
            use_one_thread()
        with os.fdopen(pipe, "wb") as file:
            file.write(question())
    finally:
        os._exit(0)
