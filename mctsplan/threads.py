"""Keeping threads that plan from disturbing each other."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from mctsplan.errors import ProblemError

F = TypeVar("F", bound=Callable[..., Any])
_shared: WeakValueDictionary[int, Any] = WeakValueDictionary()
_sharing = threading.Lock()


class PlannerLocks:
    """`turn` makes other threads wait. `busy` shows when a hook calls the planner that is running it."""

    def __init__(self, environment: Any = None) -> None:
        """The planners of one `environment` take turns, since a search may play in that very object."""
        self.turn, self.busy = threading.RLock(), threading.Lock()
        if environment is not None:
            core = getattr(environment, "unwrapped", environment)
            with _sharing:
                self.turn = _shared.setdefault(id(core), self.turn)

    def __reduce__(self) -> tuple[Any, ...]:
        return PlannerLocks, ()

    def require_idle(self, method: str) -> None:
        if self.busy.locked():
            raise ProblemError(
                f"planner.{method} was used from within the same planner's own search, whose tree it would "
                "overwrite. Give the hook or the environment a planner of its own."
            )


def exclusive(method: F) -> F:
    """Make a planner's method wait for other threads. Ctrl-C cannot leave these locks held."""

    @wraps(method)
    def call(planner: Any, *arguments: Any, **keywords: Any) -> Any:
        with planner._locks.turn:
            planner._locks.require_idle(method.__name__)
            with planner._locks.busy, planner._problem.lock():
                return method(planner, *arguments, **keywords)

    return cast(F, call)


class _ThisThread:
    """Takes the place of a warning filter's pattern, and matches any message of one thread."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def match(self, _: str) -> bool:
        return threading.get_ident() == self._thread


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning) -> Iterator[None]:
    """Ignore them in this thread only. `warnings.catch_warnings` is not safe with several threads."""
    filters: Any = warnings.filters
    entry = "ignore", _ThisThread(), category, None, 0
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # the program has reset its filters
            filters.remove(entry)


def use_one_thread() -> None:
    """Call this in a forked process. It has none of its parent's threads, and OpenMP would wait for them."""
    from threadpoolctl import ThreadpoolController

    for runtime in ThreadpoolController().select(user_api="openmp").lib_controllers:
        runtime.set_num_threads(1)
        runtime.dynlib.omp_set_max_active_levels(0)  # also where a library asks for its own number of threads
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
