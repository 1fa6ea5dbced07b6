"""Many trees that grow in step, so that one call of the evaluator values the leaves of all."""

import math
from contextlib import ExitStack
from time import perf_counter

import numpy as np

from mctsplan.budget import Budget
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import entry
from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search import loop
from mctsplan.search.data import CRAMPED, Search
from mctsplan.search.engine import CHUNK_SECONDS, Engine
from mctsplan.search.guided.batch import consult, open_root, take_answers
from mctsplan.search.guided.data import Batch
from mctsplan.search.guided.evaluator import Evaluator


@struct
class Member(Struct):
    search: Array[Search]  # [1]


@struct
class Grove(Struct):
    members: Array[Member]
    count: int
    batch: Array[Batch]  # [1]
    run: int  # the search loop's address
    rounds: int  # still to do in this call
    clock: float
    growing: bool  # some tree has budget left
    cramped: Array[bool]  # [member]


@entry
def grow(grove: Grove) -> None:
    """In each round the waiting leaves are valued, and then every tree simulates until its batch is due."""
    goes_on = True
    while goes_on and grove.rounds > 0:
        grove.rounds, grove.growing = grove.rounds - 1, False
        consult(grove.batch[0])
        for place in range(grove.count):
            take_answers(grove.members[place].search[0])
        for place in range(grove.count):
            search = grove.members[place].search[0]
            search.guide.clock, search.progress.pause_at = grove.clock, 0
            call(grove.run, search)
            grove.cramped[place] = search.progress.pause == CRAMPED
            grove.growing |= search.guide.count > 0 or grove.cramped[place]
            goes_on &= not grove.cramped[place]
        goes_on &= grove.growing


def search_together(engines: list[Engine], budget: Budget, started: float) -> list[str]:
    """Run prepared searches, each within the budget's counts and all within its time; say what ended each."""
    evaluator, seconds = _share_evaluator(engines), budget.seconds or math.inf
    members = np.array([engine.search.address for engine in engines], np.int64)
    grove, cramped = Grove(count=len(engines), run=loop.run.address), np.zeros(len(engines), bool)
    grove.batch = evaluator.batch.address  # type: ignore[assignment]
    grove.point("members", members)
    grove.point("cramped", cramped)
    with ExitStack() as stack:
        for engine in engines:
            stack.enter_context(engine.limited(budget, 0, budget.seconds and started + seconds))
            open_root.call(engine.search.address)
        rounds, now = 1, perf_counter()
        while True:
            before, grove.rounds, grove.clock = now, rounds, (now - started) / seconds
            grow.call(grove.address)
            for place in np.flatnonzero(cramped):
                _let_finish(engines[place])
            now = perf_counter()
            round_seconds = (now - before) / (rounds - grove.rounds)
            rounds = int(CHUNK_SECONDS / round_seconds) + 1
            if not grove.growing or now + (rounds + 1) * round_seconds >= started + seconds:
                break
        for engine in engines:
            engine.search.progress.simulation_limit = 0
        grove.rounds = 1
        grow.call(grove.address)  # it only takes the last answers
        for engine in engines:
            assert engine.guided
            engine.guided.finish()
    return [_limit_reached(engine, budget) for engine in engines]


def _share_evaluator(engines: list[Engine]) -> Evaluator:
    equipments = [engine.guided for engine in engines if engine.guided]
    advisors = [equipment.advisor for equipment in equipments if equipment.advisor]
    room = sum(engine.search.settings.guide.batch for engine in engines)
    rival = next((advisor.rival for advisor in advisors if advisor.rival), None)
    sights = [advisor.sight for advisor in advisors]
    evaluator = Evaluator(advisors[0].function, engines[0].adapter.traits, sights, room, rival)
    for equipment in equipments:
        equipment.share(evaluator)
    return evaluator


def _let_finish(engine: Engine) -> None:
    """Grow its arrays and fill its batch, so that the results do not depend on when that is needed."""
    while engine.search.progress.pause == CRAMPED:
        engine.make_room()
        loop.run.call(engine.search.address)


def _limit_reached(engine: Engine, budget: Budget) -> str:
    progress = engine.search.progress
    if progress.simulations >= (budget.simulations or math.inf):
        return "simulations"
    return "steps" if progress.steps >= progress.step_limit else "seconds"
