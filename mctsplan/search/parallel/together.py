"""Many trees that grow in step, so that one call of the evaluator values the leaves of all."""

import math
from contextlib import ExitStack
from time import perf_counter

import numpy as np

from mctsplan.budget import Budget
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import entry
from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search.core import loop
from mctsplan.search.data.core import NEEDS_ROOM
from mctsplan.search.data.guided import Batch
from mctsplan.search.data.search import Search
from mctsplan.search.engine import CHUNK_SECONDS, Engine
from mctsplan.search.leaves.batches import call_evaluator, open_root, take_answers
from mctsplan.search.leaves.evaluator import Evaluator
from mctsplan.search.leaves.guided import GuidedSearch


@struct
class Member(Struct):
    search: Array[Search]  # [1]


@struct
class TreeBatch(Struct):
    members: Array[Member]
    count: int
    batch: Array[Batch]  # [1]
    run: int  # the search loop's address
    rounds: int  # still to do in this call
    clock: float
    growing: bool  # some tree has budget left
    needs_room: Array[bool]  # [member]


@entry
def grow(trees: TreeBatch) -> None:
    """In each round the waiting leaves are valued, and then every tree simulates until its batch is due."""
    goes_on = True
    while goes_on and trees.rounds > 0:
        trees.rounds, trees.growing = trees.rounds - 1, False
        call_evaluator(trees.batch[0])
        for place in range(trees.count):
            take_answers(trees.members[place].search[0])
        for place in range(trees.count):
            search = trees.members[place].search[0]
            search.guided.clock, search.progress.pause_at = trees.clock, 0
            call(trees.run, search)
            trees.needs_room[place] = search.progress.pause == NEEDS_ROOM
            trees.growing |= search.progress.waiting > 0 or trees.needs_room[place]
            goes_on &= not trees.needs_room[place]
        goes_on &= trees.growing


def search_together(engines: list[Engine], budget: Budget, started: float) -> list[str]:
    """Run prepared searches, each within the budget's counts and all within its time; say what ended each."""
    evaluator, seconds = _share_evaluator(engines), budget.seconds or math.inf
    members = np.array([engine.search.address for engine in engines], np.int64)
    trees, needs_room = TreeBatch(count=len(engines), run=loop.run.address), np.zeros(len(engines), bool)
    trees.batch = evaluator.batch.address  # type: ignore[assignment]
    trees.point("members", members)
    trees.point("needs_room", needs_room)
    with ExitStack() as stack:
        for engine in engines:
            stack.enter_context(engine.limited(budget, 0, budget.seconds and started + seconds))
            open_root.call(engine.search.address)
        rounds, now = 1, perf_counter()
        while True:
            before, trees.rounds, trees.clock = now, rounds, (now - started) / seconds
            grow.call(trees.address)
            for place in np.flatnonzero(needs_room):
                _let_finish(engines[place])
            now = perf_counter()
            round_seconds = (now - before) / (rounds - trees.rounds)
            rounds = int(CHUNK_SECONDS / round_seconds) + 1
            if not trees.growing or now + (rounds + 1) * round_seconds >= started + seconds:
                break
        for engine in engines:
            engine.search.progress.simulation_limit = 0
        trees.rounds = 1
        grow.call(trees.address)  # it only takes the last answers
        for engine in engines:
            engine.extension(GuidedSearch).finish(started + seconds)
    return [_limit_reached(engine, budget) for engine in engines]


def _share_evaluator(engines: list[Engine]) -> Evaluator:
    searches = [engine.extension(GuidedSearch) for engine in engines]
    sources = [search.source for search in searches if search.source]
    room = sum(engine.search.settings.guidance.batch for engine in engines)
    rival = next((source.rival for source in sources if source.rival), None)
    encoders = [source.encoder for source in sources]
    evaluator = Evaluator(sources[0].function, engines[0].adapter.traits, encoders, room, rival)
    for search in searches:
        search.share(evaluator)
    return evaluator


def _let_finish(engine: Engine) -> None:
    """Grow its arrays and fill its batch, so that the results do not depend on when that is needed."""
    while engine.search.progress.pause == NEEDS_ROOM:
        engine.make_room()
        loop.run.call(engine.search.address)


def _limit_reached(engine: Engine, budget: Budget) -> str:
    progress = engine.search.progress
    if progress.simulations >= (budget.simulations or math.inf):
        return "simulations"
    return "steps" if progress.steps >= progress.step_limit else "seconds"
