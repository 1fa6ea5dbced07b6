"""Compiling the core or loading it, so that no decision has to."""

from mctsplan.model.binding import Binding
from mctsplan.model.port import serve
from mctsplan.search import loop, outline, reroot, settle
from mctsplan.search.data import GREEDY, PLAIN, Settings
from mctsplan.search.games import equipment as games
from mctsplan.search.guided import equipment as guided
from mctsplan.search.hidden import equipment as hidden
from mctsplan.search.macros import pacer
from mctsplan.search.macros.graft import graft
from mctsplan.search.single.workspace import FAMILIES


def load_core() -> None:
    moving = reroot.find_root, reroot.compact, reroot.index_nodes
    for entry in (serve, loop.run, *moving, settle.gather, settle.iterate, outline.take_outline):
        entry.call  # noqa: B018


def load_for(settings: Settings, binding: Binding) -> None:
    """What only some searches need."""
    entries = [FAMILIES[settings.family]] if settings.family != PLAIN else []
    entries += [games.fill_slots] * settings.games.any + [*guided.ENTRIES] * settings.guide.any
    if settings.hidden.any:
        entries.append(hidden.fill_slots)
    elif settings.macros.any or settings.backup == GREEDY:
        entries += [pacer.fill_slots, graft]
    for entry in entries:
        entry.call  # noqa: B018
    if settings.effort:
        binding.load_improve()
    if settings.games.any or (settings.macros.any and not settings.macros.guided):
        binding.load_for_games()
