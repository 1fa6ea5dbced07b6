"""The arrays and the slots of the searches under hidden state."""

import numpy as np

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.data import Search
from mctsplan.search.greedy import back_up_alone
from mctsplan.search.hidden.choose import begin, choose
from mctsplan.search.hidden.follow import follow
from mctsplan.search.hidden.weighted import follow_weighted


@entry
def fill_slots(search: Search) -> None:
    slots, weighted = search.slots, search.settings.hidden.observation_k > 0
    slots.begin = address_of(begin, search)
    slots.follow = address_of(follow_weighted, search) if weighted else address_of(follow, search)
    if search.model.action_count:
        slots.choose = address_of(choose, search)
    if search.model.players == 1:
        slots.back_up = address_of(back_up_alone, search)


class HiddenEquipment:
    """Holds the arrays for as long as the search lasts."""

    def __init__(self, search: Search) -> None:
        self._keys = np.zeros(search.model.players, np.int64)
        self._stamps = np.zeros(search.model.action_count, np.int64)
        search.histories.point("keys", self._keys)
        search.histories.point("stamps", self._stamps)
