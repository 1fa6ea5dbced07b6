"""Root-parallel search of a compiled model: a tree for each thread."""

import math
from collections.abc import Callable, Sequence
from threading import Thread
from typing import Any, TypeVar

from mctsplan.budget import is_counted
from mctsplan.interrupts import end_threads
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.native.random import Random
from mctsplan.search.data import Search, Settings
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.crew import Crew, Order, divided
from mctsplan.search.parallel.merge import merge, vote_of

T = TypeVar("T")


class RootThreads(Crew):
    def __init__(self, engine: Engine, workers: int, memory: int) -> None:
        """`memory` is for each tree."""
        super().__init__(engine)
        self.trees, self._memory = workers, memory
        self._helpers: list[Engine] = []

    def forget(self) -> None:
        """The helpers go too: after a second Ctrl-C their threads may still be at work."""
        super().forget()
        self._helpers = []

    def prepare(self, settings: Settings, played: Sequence[Any], seconds: float | None) -> None:
        super().prepare(settings, played, seconds)
        self._helpers = in_step(self.engine, self._helpers, self.trees - 1, self._memory)
        self._preparation = settings, played, seconds

    def search(self, order: Order) -> tuple[dict[str, Any], str]:
        engines, orders = [self.engine, *self._helpers], divided(order, self.trees)
        for idle in engines[len(orders) :]:
            idle.forget()

        def work(number: int, own: Order) -> Any:
            if number:
                engines[number].prepare(*self._preparation)
            return vote_of(engines[number], engines[number].run(*own))

        votes = side_by_side(work, orders, lambda vote: vote.reason == "optimal")
        winner = merge(votes, self.engine.search.settings, self.engine.search.model.action_count > 0)
        for engine in engines[: len(orders)]:
            engine.scratch.take_sequence(winner.sequence, winner.ends)
        return winner.found, winner.reason


def in_step(lead: Engine, helpers: list[Engine], count: int, memory: int, kind: Any = Engine) -> list[Any]:
    """Engines at the lead's root, each with a copy of its adapter and with generators of its own."""
    adapter = lead.adapter
    assert isinstance(adapter, CompiledAdapter)
    while len(helpers) < count:
        search, draw = Search(), adapter.interface.rng.integers
        replica = adapter.replica(search.model)
        search.model.rng, search.model.env_rng = Random(draw(2**53)), Random(draw(2**53))
        helpers = [*helpers, kind(search, replica, memory)]
    for helper in helpers:
        helper.adapter.imitate(adapter)  # type: ignore[attr-defined]
    return helpers


def side_by_side(
    work: Callable[[int, Order], T],
    orders: list[Order],
    settles: Callable[[T], bool],
    abandon: Callable[[], None] = lambda: None,
) -> list[T]:
    """Run the first order in this thread, and each other in a new one. A failure stops them all.

    They follow the first's deadline. Without a count to make that a race, so does a result that `settles` it.
    """
    first, results, failures = orders[0], dict[int, T](), list[BaseException]()
    end, stopped = first.started + (first.budget.seconds or math.inf), False

    def followed() -> float:
        return -math.inf if stopped else end

    def led() -> float:
        nonlocal end
        end = first.deadline() if first.deadline else end
        return followed()

    def serve(number: int) -> None:
        nonlocal stopped
        try:
            results[number] = work(number, orders[number]._replace(deadline=followed if number else led))
            stopped = stopped or (not is_counted(first.budget) and (number == 0 or settles(results[number])))
        except BaseException as error:
            failures.append(error)
            stopped = True
            abandon()

    # Daemons, or a model that is stuck would keep the process from ending.
    threads = [Thread(target=serve, args=(number,), daemon=True) for number in range(1, len(orders))]
    try:
        for thread in threads:
            thread.start()
        serve(0)
        for thread in threads:
            thread.join()
    except KeyboardInterrupt:
        end_threads(threads)
        raise
    finally:
        stopped = True
        for thread in filter(Thread.is_alive, threads):
            thread.join()
    if failures:
        raise failures[0]
    return [results[number] for number in range(len(orders))]
