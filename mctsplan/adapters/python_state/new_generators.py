"""Noticing, while the user's code runs, that it makes a random generator."""

import random
import sys
import threading
import traceback
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.introspection import is_library
from mctsplan.native.random import Random
from mctsplan.side_effects import Filters

_GYMNASIUMS_MAKER = "gymnasium.utils.seeding"


class _Thread(threading.local):
    watch: tuple[Container[CodeType], Callable[[], None]] | None = None


_THREAD = _Thread()


@contextmanager
def noticing_new_generators(within: Container[CodeType], note: Callable[[], None]) -> Iterator[None]:
    """In this thread, call `note` when the user's code makes a generator during a call of one in `within`.

    A generator that a library makes for its own ends does not count. So a copy of one does not.
    """
    outer, _THREAD.watch = _THREAD.watch, (within, note)
    try:
        with _FILTERS:
            yield
    finally:
        _THREAD.watch = outer


def _noticing(real: Any) -> Any:
    def make(*arguments: Any, **keywords: Any) -> Any:
        if _THREAD.watch:
            within, note = _THREAD.watch
            caller = sys._getframe(1)
            if caller.f_back and caller.f_globals.get("__name__") == _GYMNASIUMS_MAKER:
                caller = caller.f_back
            module = caller.f_globals.get("__name__") or "__main__"
            is_users = not (is_library(module) or module.startswith("mctsplan."))
            if is_users and any(frame.f_code in within for frame, _ in traceback.walk_stack(caller)):
                note()
        return real(*arguments, **keywords)

    return make


# NumPy's classes cannot be patched, but each new bit generator makes a lock. Its kind depends on the version.
_LOCK = "RLock" if hasattr(np.random.bit_generator, "RLock") else "Lock"
_FILTERS = Filters(
    [
        (np.random.bit_generator, _LOCK, _noticing),
        (random.Random, "__init__", _noticing),
        (Random, "__init__", _noticing),
    ]
)
