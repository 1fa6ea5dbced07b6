"""Preferred actions. They read the odds, which follow from the history, and never the rocks themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mctsplan_envs.rock_sample.codes import CHECK, EAST, NORTH, SAMPLE, SOUTH, WEST

if TYPE_CHECKING:
    from mctsplan import Random, State

_UNWANTED = -1.5


def next_action(model: Any, state: State, rng: Random) -> int:
    """Head for the rock that promises most, and check it on the way; leave once none is worth the detour."""
    rock = _target(model, state)
    if rock < 0:
        return EAST
    east, north = model.places[rock, 0] - state.x, model.places[rock, 1] - state.y
    here = east == 0 and north == 0
    if state.odds[rock] < (model._t[2] if here else model._t[1]):
        return CHECK + rock
    if here:
        return SAMPLE
    if east < 0:
        return WEST
    return NORTH if north > 0 else SOUTH if north < 0 else EAST


def _target(model: Any, state: State) -> int:
    """The nearest promising rock, with a leaning to the west, since the way out is east; or −1."""
    chosen, least = -1, 1e9
    for rock in range(model.rocks):
        if state.odds[rock] > model._t[0]:
            east = model.places[rock, 0] - state.x
            cost = (
                abs(east)
                + abs(model.places[rock, 1] - state.y)
                + model._t[3] * east
                - model._t[4] * state.odds[rock]
            )
            if cost < least:
                chosen, least = rock, cost
    return chosen


def preference(model: Any, state: State, action: int) -> float:
    """After Silver and Veness: check what is in doubt, approach what is promising, sample what is good."""
    if action >= CHECK:
        return 0.0 if 0.1 < state.odds[action - CHECK] < 0.95 else _UNWANTED
    if action == SAMPLE:
        return 0.0 if state.odds[model._rock_at[state.x, state.y]] > 0.7 else _UNWANTED
    for rock in range(model.rocks):
        east, north = model.places[rock, 0] - state.x, model.places[rock, 1] - state.y
        nearer = north > 0 if action == NORTH else north < 0 if action == SOUTH else east < 0
        if nearer and state.odds[rock] > model._t[0]:
            return 0.0
    return 0.0 if action == EAST else _UNWANTED
