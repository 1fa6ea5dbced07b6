"""The process's global generators, which a search may borrow while other threads go on drawing."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from mctsplan.model.generators import GLOBAL_GENERATORS, NUMPY, PYTHON


def is_only_thread() -> bool:
    """Whether no other thread exists."""
    return threading.active_count() == 1


class _GlobalGenerators:
    """One thread at a time has the real generators. Other threads draw from copies, so miss no number."""

    def __init__(self) -> None:
        self.turn, self._gate = threading.RLock(), threading.Lock()
        self._borrower: int | None = None

    @contextmanager
    def diverting(self) -> Iterator[None]:
        if self._borrower is not None or is_only_thread():
            yield
            return
        replacements = np.random.RandomState(type(NUMPY._bit_generator)(0)), random.Random(0)
        functions = [
            (module, name, getattr(module, name), getattr(stand_in, name))
            for module, stand_in in zip((np.random, random), replacements, strict=True)
            for name in _functions_of(module)
        ]
        with self._gate:
            self._borrower = threading.get_ident()
            for module, name, real, stand_in in functions:
                setattr(module, name, self._switch(real, stand_in))
            _copy_states(GLOBAL_GENERATORS, replacements)
        try:
            yield
        finally:
            with self._gate:
                _copy_states(replacements, GLOBAL_GENERATORS)
                self._borrower = None
                for module, name, real, _ in functions:
                    setattr(module, name, real)

    def _switch(self, real: Any, stand_in: Any) -> Any:
        def draw(*arguments: Any, **keywords: Any) -> Any:
            if self._borrower == threading.get_ident():
                return real(*arguments, **keywords)
            with self._gate:
                return (real if self._borrower is None else stand_in)(*arguments, **keywords)

        return draw


@cache
def _functions_of(module: Any) -> list[str]:
    cls = random.Random if module is random else np.random.RandomState
    return [name for name in module.__all__ if callable(getattr(cls, name, None))]


def _copy_states(sources: Any, targets: Any) -> None:
    targets[0].set_state(sources[0].get_state(legacy=False))
    targets[1].setstate(sources[1].getstate())


_GLOBAL_GENERATORS = _GlobalGenerators()
if hasattr(os, "register_at_fork"):  # a thread that held a lock does not exist in the child
    os.register_at_fork(
        after_in_child=lambda: vars(_GLOBAL_GENERATORS).update(
            turn=threading.RLock(), _gate=threading.Lock(), _borrower=None
        )
    )


@contextmanager
def on_loan(generators: list[Any]) -> Iterator[None]:
    """Wait until no other thread's search has the program's generators, and keep other threads off them."""
    if not generators:
        yield
        return
    with _GLOBAL_GENERATORS.turn:
        if any(generator is NUMPY or generator is PYTHON for generator in generators):
            with _GLOBAL_GENERATORS.diverting():
                yield
        else:
            yield
