"""Preferred actions. They use only the odds, which follow from the observations, and never the true rocks."""

from mctsplan import State
from mctsplan_envs.rock_sample.codes import CHECK, EAST, NORTH, SAMPLE, SOUTH, WEST
from mctsplan_envs.rock_sample.layout import Layout

_PROMISING, _SURE = 0.3, 0.8
_WESTWARD = 0.3
"""How many steps nearer a rock counts for each column that it lies to the west."""
_UNWANTED = -1.5


def next_action(model: Layout, state: State) -> int:
    """Check the target rock until it is likely good, then go and sample it. Leave if there is no target."""
    rock = _target(model, state)
    if rock < 0:
        return EAST
    east, north = model.places[rock, 0] - state.x, model.places[rock, 1] - state.y
    if state.odds[rock] < _SURE:
        return CHECK + rock
    if east == 0 and north == 0:
        return SAMPLE
    if east < 0:
        return WEST
    return NORTH if north > 0 else SOUTH if north < 0 else EAST


def _target(model: Layout, state: State) -> int:
    """The nearest promising rock, with a leaning to the west, since the way out is east; or −1."""
    chosen, least = -1, 1e9
    for rock in range(model.rocks):
        if state.odds[rock] > _PROMISING:
            east = model.places[rock, 0] - state.x
            cost = abs(east) + abs(model.places[rock, 1] - state.y) + _WESTWARD * east - state.odds[rock]
            if cost < least:
                chosen, least = rock, cost
    return chosen


def preference(model: Layout, state: State, action: int) -> float:
    """After Silver and Veness: check what is in doubt, approach what is promising, sample what is good."""
    if action >= CHECK:
        return 0.0 if 0.1 < state.odds[action - CHECK] < 0.95 else _UNWANTED
    if action == SAMPLE:
        return 0.0 if state.odds[model._rock_at[state.x, state.y]] >= _SURE else _UNWANTED
    for rock in range(model.rocks):
        east, north = model.places[rock, 0] - state.x, model.places[rock, 1] - state.y
        nearer = north > 0 if action == NORTH else north < 0 if action == SOUTH else east < 0
        if nearer and state.odds[rock] > _PROMISING:
            return 0.0
    return 0.0 if action == EAST else _UNWANTED
