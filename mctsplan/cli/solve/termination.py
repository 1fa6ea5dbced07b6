"""Making SIGTERM end a search as Ctrl-C does. `timeout`, batch schedulers and containers send it."""

import signal
import threading
from typing import Any, Self

from mctsplan.cli.common.output import INTERRUPTED
from mctsplan.interrupts import TimelyCtrlC

_TERMINATED = 128 + signal.SIGTERM


class Termination:
    """In this context, the first SIGTERM raises SIGINT if the search is still running.

    Later ones are ignored, because `timeout` sends two, and a second Ctrl-C would discard the answer.
    """

    def __init__(self) -> None:
        self.searching, self._received = True, False
        self._handlers: dict[int, Any] = {}

    @property
    def exit_code(self) -> int:
        return _TERMINATED if self._received else INTERRUPTED

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._replace(signal.SIGTERM, self._on_sigterm)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _replace(self, number: int, handler: Any) -> None:
        self._handlers[number] = signal.signal(number, handler)

    def _on_sigterm(self, *_: object) -> None:
        first, self._received = not self._received, True
        if first and self.searching:
            if not callable(signal.getsignal(signal.SIGINT)):  # a shell's background job ignores Ctrl-C
                self._replace(signal.SIGINT, TimelyCtrlC())
            signal.raise_signal(signal.SIGINT)
