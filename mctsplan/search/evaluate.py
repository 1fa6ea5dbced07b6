"""Evaluation: what the rest of a simulation is worth, by a rollout, a leaf value or both."""

from mctsplan.model.port import GOING, HALTED, TERMINATED, invoke, load_state, save_state
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import DESCENT, Search
from mctsplan.search.script import complete_script, improvise
from mctsplan.search.tree import arrive

_FORK = -(2**40)
"""The handle of the state from which several rollouts start."""


@inlined
def evaluate(search: Search) -> None:
    """Set the port's returns to those from the end of the path."""
    arrive(search)
    if search.settings.rollouts > 1 and search.port.status == GOING:
        average_rollouts(search)
    else:
        play_on(search)


@kernel
def average_rollouts(search: Search) -> None:
    """One that the budget cuts short counts only if it is the first."""
    port, walk, player, count = search.port, search.walk, search.port.player, 0
    save_state(port, walk.fork, _FORK)
    while count == 0 or (count < search.settings.rollouts and not walk.cut):
        if count:
            load_state(port, walk.fork)
            port.status, port.player = GOING, player
        play_on(search)
        if count == 0 or not walk.cut:
            for seat in range(port.players):
                walk.totals[seat] = port.returns[seat] + (walk.totals[seat] if count else 0.0)
            count += 1
    for seat in range(port.players):
        port.returns[seat] = walk.totals[seat] / count


@inlined
def play_on(search: Search) -> None:
    port, walk = search.port, search.walk
    for player in range(port.players):
        port.returns[player] = 0.0
    port.weight, port.stop = 1.0, walk.depth

    end = min(walk.limit, walk.depth + walk.rollout_steps)
    if walk.kind != DESCENT:
        call(search.slots.resume, search)
    elif port.scripted and port.status == GOING and not search.slots.roll_out:
        improvise(search, walk.depth, end)
    roll_out(search, end)

    walk.length = port.stop
    walk.cut = walk.cut or port.status == HALTED or (port.status == GOING and port.stop < end)
    if port.status != TERMINATED and port.values_leaves:
        if search.slots.value_leaf:
            call(search.slots.value_leaf, search)
        else:
            invoke(port, port.value_leaf)
        for player in range(port.players):
            port.returns[player] += port.weight * port.rewards[player]


@inlined
def roll_out(search: Search, end: int) -> None:
    """Play on from where the last stretch stopped to depth `end`, as far as the budget allows."""
    port, progress = search.port, search.progress
    steps = min(end - port.stop, progress.step_limit - progress.steps)
    if port.status == GOING and steps > 0:
        port.start, port.stop = port.stop, port.stop + steps
        if search.slots.roll_out:
            call(search.slots.roll_out, search)
            return
        if port.scripted:
            complete_script(port)
        invoke(port, port.roll_out)
        progress.steps += port.stop - port.start
