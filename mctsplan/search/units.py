"""The parts of the core. Each fills some of the loop's slots, and is compiled only where it is used."""

from collections.abc import Callable
from typing import NamedTuple

from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import serve
from mctsplan.native.jit import Entry
from mctsplan.search import loop, outline, reroot
from mctsplan.search.climbing import phases as climbing
from mctsplan.search.data import BELLMAN, BEST, GREEDY, NMCS, NRPA, TREES, Search, Settings, Slots
from mctsplan.search.games import equipment as games
from mctsplan.search.graph import phases as graph
from mctsplan.search.graph import settle
from mctsplan.search.guided import equipment as guided
from mctsplan.search.hidden import equipment as hidden
from mctsplan.search.macros import equipment as macros
from mctsplan.search.macros.graft import graft
from mctsplan.search.single import nmcs, nrpa, trees


class Unit(NamedTuple):
    is_used: Callable[[Settings], bool]
    fill_slots: Entry
    others: tuple[Entry, ...] = ()


UNITS = (
    Unit(lambda it: it.backup == BELLMAN, graph.fill_slots, (settle.gather, settle.iterate)),
    Unit(lambda it: it.backup == BEST, climbing.fill_slots),
    Unit(lambda it: it.family == TREES, trees.fill_slots),
    Unit(lambda it: it.family == NMCS, nmcs.fill_slots),
    Unit(lambda it: it.family == NRPA, nrpa.fill_slots),
    Unit(lambda it: it.games.any, games.fill_slots),
    Unit(lambda it: it.guide.any, guided.fill_slots, guided.ENTRIES),
    Unit(lambda it: it.hidden.any, hidden.fill_slots),
    Unit(
        lambda it: not it.hidden.any and (it.macros.any or it.backup == GREEDY), macros.fill_slots, (graft,)
    ),
)


def load_core() -> None:
    """Compile what every search needs, or load it, so that no decision has to."""
    for entry in (serve, loop.run, reroot.find_root, reroot.compact, outline.take_outline):
        entry.call  # noqa: B018


def load_for(settings: Settings, adapter: Adapter) -> None:
    """The same for what only these settings need, the model's further methods included."""
    entries = [entry for unit in UNITS if unit.is_used(settings) for entry in (unit.fill_slots, *unit.others)]
    for entry in entries + [reroot.index_nodes] * settings.transpositions:
        entry.call  # noqa: B018
    _load_methods(settings, adapter)


def fill_slots(search: Search, adapter: Adapter) -> None:
    settings, search.slots = search.settings, Slots()
    _load_methods(settings, adapter)
    for unit in UNITS:
        if unit.is_used(settings):
            unit.fill_slots.call(search.address)


def _load_methods(settings: Settings, adapter: Adapter) -> None:
    if settings.effort:
        adapter.load_improve()
    if settings.games.any or (settings.macros.any and not settings.macros.by_policy):
        adapter.load_for_games()
