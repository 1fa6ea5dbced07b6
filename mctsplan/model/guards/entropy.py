"""Randomness that comes from no generator that can be watched: the system's entropy, and the clock."""

import datetime
import os
import random
import sys
import threading
import time
import traceback
import uuid
from collections.abc import Container, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.native.random import ONLY_RNG
from mctsplan.native.tracing import Place, located
from mctsplan.side_effects import Filters

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time")
UNREPEATABLE = {
    id(vars(owner)[name]): f"{owner.__name__}.{name}"
    for owner, names in (
        (time, [clock + unit for clock in _CLOCKS for unit in ("", "_ns")]),
        (datetime.datetime, ["now", "utcnow"]),
        (os, ["urandom", "getrandom"]),
        (uuid, ["uuid1", "uuid4"]),
    )
    for name in names
    if name in vars(owner)
}
"""The names of functions that answer differently each time, by id. Their calls cannot be intercepted."""
_MAKERS = {"random", "secrets", "numpy", "gymnasium"}
"""Packages that take entropy on their caller's behalf. Others take it for harmless ends, such as names."""


class _Thread(threading.local):
    codes: Container[CodeType] = ()
    refusal: BaseException | None = None


_THREAD = _Thread()


@contextmanager
def no_entropy(codes: Container[CodeType]) -> Iterator[None]:
    """In this thread, raise if a function with one of these codes makes a generator without a seed."""
    outer = _THREAD.codes, _THREAD.refusal
    try:
        _THREAD.codes, _THREAD.refusal = codes, None
        with _FILTERS:
            yield
        if _THREAD.refusal:  # the model caught the exception
            raise _THREAD.refusal
    finally:
        _THREAD.codes, _THREAD.refusal = outer


def _refuse_caller() -> None:
    if not _THREAD.codes:
        return
    frames = [pair for pair in traceback.walk_stack(sys._getframe()) if pair[0].f_globals is not globals()]
    caller = next(frame for frame, _ in frames if _package(frame) not in _MAKERS)
    if caller.f_code in _THREAD.codes and not _may_seed_it(caller):
        places = [Place.at(frame.f_code, line) for frame, line in frames if frame.f_code in _THREAD.codes]
        _THREAD.refusal = located(ProblemError, (f"a generator has no seed. {ONLY_RNG}",), places)
        raise _THREAD.refusal


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _may_seed_it(caller: FrameType) -> bool:
    """Whether the entropy is discarded, as by `RandomState(seed)` or when a state is set next."""
    names, arguments = set(caller.f_code.co_names), caller.f_code.co_code[caller.f_lasti + 1]
    return bool(("RandomState" in names and arguments) or names & {"setstate", "set_state", "bit_generator"})


def _refusing(real: Any) -> Any:
    def draw(size: int) -> Any:
        _refuse_caller()
        return real(size)

    return draw


def _refusing_seed(real: Any) -> Any:
    def seed(generator: Any, a: Any = None, version: int = 2) -> None:
        if a is None:
            _refuse_caller()
        real(generator, a, version)

    return seed


_FILTERS = Filters(
    [
        (np.random.bit_generator, "randbits", _refusing),
        (random, "_urandom", _refusing),  # for `secrets` and `SystemRandom`
        (random.Random, "seed", _refusing_seed),
    ]
)
