"""Fitting the whole of `mctsplan solve`, from the interpreter's start to its exit, into `--seconds`."""

import atexit
import gc
import time

_LONGEST_START = 0.5
_EXIT_SECONDS = 0.1
_PICTURE_SECONDS = 0.5


class Stopwatch:
    """Measures the time that the command needs outside the search."""

    def __init__(self) -> None:
        # A new interpreter has been busy since it started, so its CPU time tells when that was.
        self._start = time.monotonic() - min(time.process_time(), _LONGEST_START)
        atexit.register(gc.freeze)  # or the exit spends half a second on collecting numba's objects

    def overhead(self, pictures: int) -> float:
        """The seconds used so far, plus an estimate for writing the outputs and exiting."""
        return time.monotonic() - self._start + _EXIT_SECONDS + pictures * _PICTURE_SECONDS
