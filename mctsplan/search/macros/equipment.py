"""The slots and the arrays of macro-actions, and the tree's passage from one decision to the next."""

import math

import numpy as np

from mctsplan.model.adapter import Adapter
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.data import GREEDY, NONE, Search
from mctsplan.search.greedy import back_up_alone
from mctsplan.search.macros.data import Opening
from mctsplan.search.macros.graft import graft
from mctsplan.search.macros.play import follow, roll_out
from mctsplan.search.storage import Storage


@entry
def fill_slots(search: Search) -> None:
    slots, macros = search.slots, search.settings.macros
    if macros.any or search.settings.backup == GREEDY:
        slots.back_up = address_of(back_up_alone, search)
    if macros.any:
        slots.follow = address_of(follow, search)
    if macros.any and not macros.by_policy:
        slots.roll_out = address_of(roll_out, search)


class MacroEquipment:
    def __init__(self, search: Search, adapter: Adapter) -> None:
        self._search, self._adapter = search, adapter
        self._openings = np.zeros(search.model.action_count, np.dtype(Opening))
        search.course.point("openings", self._openings)

    def move_root(self, storage: Storage, played: int, keep: int) -> bool:
        """Follow one action, keeping at most `keep` edges; return whether anything was known of it."""
        search, settings, opening = self._search, self._search.settings, self._openings[played]
        as_foreseen = settings.deterministic and opening["key"] == search.model.root_key
        if search.tree.root == NONE or not (settings.macros.decay or as_foreseen) or not storage.make_room():
            return False
        search.course.played = played
        with self._adapter.isolated():
            if not graft.call(search.address):
                return False
        storage.release(keep)
        if decay := settings.macros.decay:
            edges = storage.arrays["edges"][: search.tree.edge_count]
            storage.arrays["nodes"]["visits"][: search.tree.node_count] *= decay
            edges["visits"] *= decay
            edges["squares"] *= decay
            with np.errstate(over="ignore"):  # an edge that has faded away is as good as new
                edges["radius"] /= math.sqrt(decay)
        return True

    def clear_openings(self) -> None:
        self._openings[:] = 0
